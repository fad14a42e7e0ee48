"""The mock model (tests/mock_model) behind something that a host shares."""

from mock_model import TOKENS_IN, TOKENS_OUT, MockModel

HOST_KEY = "sk-made-up-host-key-5f1c9e7a3b"
ONE_CALL = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}

# These vendors' SDKs add the API's version themselves.
BARE_BASE_URL = ("claude", "anthropic", "gemini", "google")


class Model(MockModel):
    """`with Model({"say": "Hi."}) as model: model.share(host, "claude", "--path", program)`"""

    def __init__(self, *script, key=HOST_KEY, **options):
        super().__init__(script, key, **options)

    def share(self, host, name, *arguments, key=HOST_KEY):
        """Share an agent or a provider that calls this model."""
        base_url = self.url if name in BARE_BASE_URL else f"{self.url}/v1"
        host.cli(
            "share", name, "--base-url", base_url, "--key-file", host.key_file(key), *arguments
        )
        return self
