"""conifer-learn. It is outside conifer.learn, so that it can speak for itself where PyTorch is missing."""

import argparse
import json
import logging
import sys
import warnings
from typing import Any

from ._errors import Error, InputError, OutputError
from ._job import Job, encode
from ._settings import Settings


def _parse() -> dict[str, Any]:
    parser = argparse.ArgumentParser(
        prog="conifer-learn",
        allow_abbrev=False,
        description="Runs mbir, trains a denoiser on the scan itself, and writes whichever volume better "
        "predicts views that it never saw.",
        epilog="It also takes every setting of `conifer-cli reconstruct`, such as --source-axis 300.",
    )
    parser.add_argument("input", metavar="INPUT", help="a scan or a project")
    parser.add_argument("-o", "--output", required=True, help="the volume, in the format that its name says")
    parser.add_argument(
        "--overwrite", action="store_true", help="may replace a file that Conifer did not write"
    )
    parser.add_argument("--steps", type=int, help="the length of the training")
    parser.add_argument("--training-seed", type=int, default=0, help="another trains another network")
    parser.add_argument(
        "--json", action="store_true", help="print the progress and the verdict, an object a line"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress bar and no findings")
    flags = {"--" + name.rstrip("_").replace("_", "-"): name for name in Settings.__annotations__}
    for flag, name in flags.items():
        parser.add_argument(flag, dest=name, default=argparse.SUPPRESS, help=argparse.SUPPRESS)
    # argparse would take a value such as -1,0,2 for a flag.
    words = iter(sys.argv[1:])
    return vars(parser.parse_args([f"{word}={next(words, '')}" if word in flags else word for word in words]))


def _learn(input: str, output: str, overwrite: bool, json_lines: bool, quiet: bool, **settings: Any) -> None:  # noqa: A002
    said = None

    def say(stage: str, fraction: float | None) -> None:
        nonlocal said
        news = {"stage": stage, "fraction": None if fraction is None else round(fraction, 2)}
        if news != said:
            print(json.dumps(said := news), flush=True)

    check = Job({name: value for name, value in settings.items() if name in Settings.__annotations__})
    check.open(input, {})
    try:
        check.call("check_output", encode(output), overwrite)
    except OutputError as refusal:
        raise InputError(str(refusal)) from None
    check.close()
    from . import learn

    progress = say if json_lines else False if quiet else None
    volume = learn.reconstruct(input, progress=progress, **settings)
    volume.save(output, overwrite=overwrite, progress=progress)
    print(json.dumps(volume.report["learn"]) if json_lines else volume.verdict)


def main() -> int:
    """The exit statuses are conifer-cli's."""
    arguments = _parse()
    warnings.formatwarning = lambda message, *_, **__: f"conifer-learn: warning: {message}\n"
    findings = logging.StreamHandler()
    findings.setFormatter(logging.Formatter("conifer-learn: found: %(message)s"))
    findings.setLevel(logging.ERROR if arguments["quiet"] else logging.WARNING)
    logging.getLogger("conifer").addHandler(findings)
    try:
        _learn(json_lines=arguments.pop("json"), **arguments)
    except KeyboardInterrupt:
        return 130
    except (Error, ModuleNotFoundError, FileNotFoundError) as failure:
        print(f"conifer-learn: {failure}", file=sys.stderr)
        return 2 if isinstance(failure, InputError | FileNotFoundError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
