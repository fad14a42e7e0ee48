"""From tests/: python3 -m mock_model SCRIPT.json. The first line printed is the port."""

import argparse
import contextlib
import json
import sys
from pathlib import Path

from . import MockModel, Request
from . import __doc__ as manual


def main() -> None:
    parser = argparse.ArgumentParser(
        "mock_model", description=manual, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("script", metavar="SCRIPT.json", type=Path)
    parser.add_argument("--port", type=int, default=0, help="on 127.0.0.1 (default: any free one)")
    parser.add_argument("--root", metavar="DIR", help="the project's folder as the CLI sees it")
    parser.add_argument("--key", help="answer 401 to any other key")
    parser.add_argument("--models", metavar="A,B", default="mock-model", help="the models listed")
    parser.add_argument("--caching", action="store_true", help="report a prompt cache")
    parser.add_argument("--log", action="store_true", help="print each request as a line of JSON")
    options = parser.parse_args()

    def record(request: Request) -> None:
        if options.log:
            fields = {
                name: getattr(request, name) for name in ("method", "path", "headers", "body")
            }
            sys.stdout.write(json.dumps(fields) + "\n")
            sys.stdout.flush()

    try:
        script = json.loads(options.script.read_text(encoding="utf-8"))
        models = options.models.split(",")
        model = MockModel(
            script,
            options.key,
            models,
            options.root,
            options.port,
            record=record,
            caching=options.caching,
        )
    except (OSError, TypeError, ValueError) as error:
        parser.error(f"cannot serve {options.script}: {error}")
    print(model.port, flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        model.serve_forever()


if __name__ == "__main__":
    main()
