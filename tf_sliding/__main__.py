"""`python -m tf_sliding build` and `python -m tf_sliding info`."""

import argparse
import sys

import tensorflow as tf

import tf_sliding
from tf_sliding._build import compiling
from tf_sliding._runtime import loader


def _build() -> None:
    print(loader.ops().__file__)


def _info() -> None:
    # In a clone, `python -m` finds the clone's package before the installed one.
    print(f"tf_sliding: {tf_sliding.__version__}, in {tf_sliding.__path__[0]}")
    print(f"TensorFlow: {tf.__version__}")
    print(f"built for:  {', '.join(loader.bundled_releases()) or 'no release'}")
    print(f"cache:      {loader.cache_dir()}")
    if library := loader.find_library():
        loader.load()
        print(f"loaded:     {library.path} ({library.origin})")
    else:
        print("loaded:     nothing. The first use, or `build`, will compile it.")


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tf_sliding")
    commands = parser.add_subparsers(required=True, metavar="{build,info}")
    commands.add_parser(
        "build", help="compile the library now, unless one fits, and print its path"
    ).set_defaults(run=_build)
    commands.add_parser(
        "info", help="say which library is loaded, and from where"
    ).set_defaults(run=_info)
    try:
        parser.parse_args().run()
    except (loader.LoadError, compiling.CompileError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    _main()
