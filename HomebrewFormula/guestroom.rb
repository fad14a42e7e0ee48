# The repository is its own tap, and the formula builds the tap's copy of it:
#   brew tap local/guestroom URL-OR-PATH
#   brew install --HEAD local/guestroom/guestroom
class Guestroom < Formula
  desc "Lend your AI models, not your machine"
  head "file://#{File.dirname(__dir__)}", using: :git, branch: "main"

  depends_on "cmake" => :build
  depends_on "pkgconf" => :build
  depends_on "curl"
  depends_on "gnutls"
  depends_on "jansson"
  depends_on "libarchive"
  depends_on "libgit2"
  depends_on "libmicrohttpd"
  depends_on "libnatpmp"
  depends_on "librsync"
  depends_on "mbedtls@3"
  depends_on "miniupnpc"
  depends_on "nettle"
  depends_on "sqlite"
  depends_on "xxhash"
  depends_on "xz"
  depends_on "zstd"

  uses_from_macos "bzip2"
  uses_from_macos "libedit"
  uses_from_macos "zlib"

  on_linux do
    depends_on "bubblewrap"
    depends_on "libseccomp"
  end

  def install
    system "cmake", "-S", ".", "-B", "build", *std_cmake_args
    system "cmake", "--build", "build"
    system "cmake", "--install", "build"
  end

  service do
    run [opt_bin/"guestroom", "serve"]
    environment_variables PATH: std_service_path_env
    keep_alive crashed: true
    log_path var/"log/guestroom.log"
    error_log_path var/"log/guestroom.log"
  end

  test do
    ENV["GUESTROOM_HOME"] = testpath/"state"
    system bin/"guestroom", "policy", "hardened"
    assert_match "hardened", shell_output("#{bin}/guestroom policy")
  end
end
