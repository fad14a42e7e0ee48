name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  # Other versions of the formatters lay code out differently.
  lint:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      # Without git the checkout is no repository, and the linters would find no files.
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates
      - run: git config --system safe.directory '*'
      - uses: actions/checkout@v4
      - run: scripts/lint

  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      # The tests run copies of the program from many paths, which no profile can name.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test

  # Here the restriction stays on, so this also tries the .deb's AppArmor profile.
  deb:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: sudo git config --system safe.directory '*'
      - run: sudo packaging/test packages -k 'not cmake'

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install through the formula
        run: |
          git checkout -B main
          brew tap local/guestroom "$PWD"
          brew install --HEAD local/guestroom/guestroom
          brew test local/guestroom/guestroom
      - name: Run the suite
        run: |
          brew install cmake ninja pkgconf cmocka
          python -m pip install pytest pytest-xdist
          CMAKE_PREFIX_PATH=$(brew --prefix curl libarchive mbedtls@3 sqlite | paste -sd: -)
          CMAKE_PREFIX_PATH=$CMAKE_PREFIX_PATH PYTHON=python scripts/test

  windows-build:
    runs-on: ubuntu-24.04
    container: debian:12
    env:
      GUESTROOM_CACHE: /tmp/cache
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          key: windows-${{ hashFiles('packaging/windows/build-libraries') }}
          path: |
            /tmp/cache/windows/built
            /tmp/cache/windows/prefix
      - run: packaging/windows/build -DGUESTROOM_TESTS=ON -DGUESTROOM_WERROR=ON
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: |
            build-windows/*.exe
            build-windows/tests/unit/*.exe

  windows:
    needs: windows-build
    runs-on: windows-2022
    env:
      PYTHONUTF8: "1"
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: windows
          path: build-windows
      - run: python -m pip install pytest
      - run: python -m pytest tests/platforms/test_windows_units.py tests/platforms/test_windows_host.py
