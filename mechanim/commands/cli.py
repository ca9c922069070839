"""The `mechanim` command. Subcommands import their dependencies lazily, to keep startup fast."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from mechanim.runtime.fork_server import enable_fork_server, start_fork_server, start_fork_server_for_lectures

app = typer.Typer(
    help="Physics lecture animations from a few numbers in a file.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

FilesArgument = Annotated[list[Path], typer.Argument(metavar="FILE...", help="These are the files to read.")]
SettingsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help='Change one key without editing the file, as in --set physics.puck.mass="170 g". '
        "You can repeat this option.",
    ),
]
ClipNumberOption = Annotated[
    int | None, typer.Option("--clip", metavar="N", help="Use only this entry of a lecture, counted from 1.")
]
QualityOption = Annotated[
    str,
    typer.Option(
        "-q",
        "--quality",
        metavar="l|m|h|p|k",
        help="Choose the size and the frame rate: l is 480p15, m is 720p30, h is 1080p60, "
        "p is 1440p60 and k is 4K.",
    ),
]
ResolutionOption = Annotated[
    str | None,
    typer.Option(
        "-r",
        "--resolution",
        metavar="W,H",
        help="Set the width and the height of the picture in pixels, as in -r 1200,900.",
    ),
]


def _load_systems(files: list[Path] | None) -> list[Path] | None:
    """Import the custom-system `files`. This is the typer callback of `--system`."""
    if not files:  # the imports below would delay the fork server
        return files
    from mechanim.clip.toml_reader import load_system_files
    from mechanim.runtime.error_reporting import exit_on_error

    with exit_on_error("--system"):
        load_system_files(files)
    return files


SystemsOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--system",
        metavar="FILE.py",
        callback=_load_systems,
        help="Run this Python file first, to load a system of your own.",
    ),
]


def _build_default_output_path(file: Path, clip_number: int | None, suffix: str) -> Path:
    from mechanim.video.output_names import build_output_name, format_entry_suffix

    return Path("media", build_output_name(file, Path.cwd()) + format_entry_suffix(clip_number) + suffix)


@app.command("list")
def list_examples(
    keywords: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD...]", help="List only the examples that contain all these words."),
    ] = None,
) -> None:
    """List the examples and lectures that `new` can start from, by topic."""
    from mechanim.clip.examples import read_example_summary, search_examples
    from mechanim.runtime.error_reporting import exit_on_error

    with exit_on_error():
        paths_by_topic = search_examples(" ".join(keywords or ()))
    name_width = max(len(path.stem) for paths in paths_by_topic.values() for path in paths)
    for topic, paths in paths_by_topic.items():
        print(
            f"{topic.capitalize()}:",
            *(f"  {path.stem:<{name_width}}  {read_example_summary(path)}" for path in paths),
            sep="\n",
        )


@app.command()
def new(
    example: Annotated[
        str,
        typer.Argument(
            metavar="EXAMPLE", help="Copy the example with this name. `mechanim list` prints the names."
        ),
    ],
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]",
            help="Write the copy to this file. The default is the example's name plus .toml.",
        ),
    ] = None,
    systems: SystemsOption = None,
) -> None:
    """Start a clip file or a lecture from an example. An existing file is never overwritten."""
    from mechanim.clip.examples import list_example_lectures
    from mechanim.commands.new_file import create_clip_file
    from mechanim.runtime.error_reporting import exit_on_error
    from mechanim_physics.schema.field_types import normalize_name

    with exit_on_error():
        file = create_clip_file(example, file)
    command = "slides" if normalize_name(example) in list_example_lectures() else "preview"
    system_flags = "".join(f" --system {_quote_shell_argument(system_file)}" for system_file in systems or ())
    print(f"Wrote {file}. Edit it, or run: mechanim {command} {_quote_shell_argument(file)}{system_flags}")


def _quote_shell_argument(path: Path) -> str:
    """Return `path`, in double quotes if it needs them. Unlike single quotes, they also work on Windows."""
    return str(path) if re.fullmatch(r"[\w./\\:-]+", str(path)) else f'"{path}"'


@app.command()
def check(
    files: FilesArgument,
    quality: QualityOption = "h",
    resolution: ResolutionOption = None,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="Also list the flaws of each picture, such as labels that overlap."),
    ] = False,
    settings: SettingsOption = None,
    clip_number: ClipNumberOption = None,
    systems: SystemsOption = None,
) -> None:
    """Read, solve and lay out clip and lecture files, without rendering."""
    start_fork_server_for_lectures(files, clip_number)
    from mechanim.commands.check import check_files
    from mechanim.runtime.error_reporting import exit_on_error
    from mechanim.video.options import add_format_options, build_quality_options

    with exit_on_error():
        exit_status = check_files(
            files,
            settings or (),
            add_format_options(build_quality_options(quality, resolution)),
            strict,
            clip_number,
        )
    raise typer.Exit(exit_status)


@app.command()
def solve(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="This is the clip file or the lecture to read.")
    ],
    settings: SettingsOption = None,
    clip_number: ClipNumberOption = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the results as JSON, in SI units and radians.")
    ] = False,
    csv: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="Also write each body's motion to this CSV file, for a spreadsheet."
        ),
    ] = None,
    systems: SystemsOption = None,
) -> None:
    """Solve the physics of a clip or a lecture, and print the results and events."""
    from mechanim.clip.lecture import load_lecture
    from mechanim.commands.solve import solve_lecture
    from mechanim.runtime.error_reporting import exit_on_error

    with exit_on_error(file):
        solve_lecture(load_lecture(file, settings or (), clip_number), as_json, csv)


@app.command()
def derive(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="This is the clip file or the lecture to read.")
    ],
    settings: SettingsOption = None,
    clip_number: ClipNumberOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the derivation as JSON.")] = False,
    as_latex: Annotated[
        bool, typer.Option("--latex", help="Print the derivation as a LaTeX align block.")
    ] = False,
    should_write: Annotated[
        bool,
        typer.Option(
            "--write", help="Add the steps to the clip file as [[solution]] tables, for you to edit."
        ),
    ] = False,
    systems: SystemsOption = None,
) -> None:
    """Derive each find and each unknown from principles, and check the result against the simulation."""
    start_fork_server_for_lectures([file], clip_number)
    from mechanim.clip.lecture import load_lecture
    from mechanim.commands.derive import derive_lecture
    from mechanim.commands.write_solution import write_solution
    from mechanim.runtime.error_reporting import exit_on_error
    from mechanim_physics import InputError

    with exit_on_error(file):
        outputs = {"--json": as_json, "--latex": as_latex, "--write": should_write}
        flags = [flag for flag, is_set in outputs.items() if is_set]
        if len(flags) > 1:
            raise InputError.at(flags[1], f"this cannot be combined with {flags[0]}. Give one of them.")
        if should_write and settings:
            raise InputError.at("--write", "the steps must hold for the file's own values. Remove --set.")
        if should_write and clip_number is not None:
            raise InputError.at("--write", "this takes one clip file, not an entry. Give that derive = true.")
        if should_write:
            write_solution(file)
        else:
            lecture = load_lecture(file, settings or (), clip_number)
            derive_lecture(lecture, "json" if as_json else "latex" if as_latex else "text")


@app.command()
def render(
    files: FilesArgument,
    preview: Annotated[
        bool, typer.Option("-p", "--preview", help="Open the clip when it has been rendered.")
    ] = False,
    quality: QualityOption = "h",
    still: Annotated[
        bool, typer.Option("-s", "--save_last_frame", help="Save only the last frame, as a still picture.")
    ] = False,
    resolution: ResolutionOption = None,
    fps: Annotated[
        float | None,
        typer.Option(
            "--fps", "--frame_rate", help="Render this many frames a second. The default follows the quality."
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="F",
            help="Write this format: mp4, webm, mov, gif, png, svg or pdf. "
            "The default follows the extension of the output file, or else is mp4.",
        ),
    ] = None,
    transparent: Annotated[
        bool,
        typer.Option(
            "-t",
            "--transparent",
            help="Give the clip a transparent background. The default format is then mov.",
        ),
    ] = False,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME|EVENT", help="Save one still picture at this time or event, as in --at apex."
        ),
    ] = None,
    settings: SettingsOption = None,
    clip_number: ClipNumberOption = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output_file",
            metavar="PATH",
            help="Write the clip to this file. The default is a file in media/.",
        ),
    ] = None,
    systems: SystemsOption = None,
) -> None:
    """Render clip files, by default into media/. A bad file does not stop the others."""
    from mechanim.clip.schema import MomentField
    from mechanim.commands.render import render_files
    from mechanim.runtime.error_reporting import exit_on_error
    from mechanim.video.options import add_format_options, build_quality_options
    from mechanim_physics.errors import prefix_error_keys

    with exit_on_error():
        still_flag = "--at" if at is not None else "-s" if still else ""
        options = add_format_options(
            build_quality_options(quality, resolution), format, output, still_flag, transparent, fps
        )
        with prefix_error_keys("--at"):
            until = None if at is None else MomentField("").parse_value(at)
        exit_status = render_files(files, settings or (), options, output, until, clip_number, preview)
    raise typer.Exit(exit_status)


@app.command()
def slides(
    file: Annotated[
        Path, typer.Argument(metavar="LECTURE", help="This is the lecture or the clip file to read.")
    ],
    quality: Annotated[
        str | None,
        typer.Option(
            "-q",
            "--quality",
            metavar="l|m|h|p|k",
            help="Choose the size of the clips: l is 480p, m is 720p, h is 1080p, p is 1440p and k is 4K. "
            "The default is h, or a lower quality for a long PowerPoint deck.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output_file",
            metavar="PATH",
            help="Write this file: a .pptx for PowerPoint, an .html for a web deck, or a .pdf for a handout. "
            "The default is a .pptx in media/.",
        ),
    ] = None,
    template: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Take the PowerPoint deck's design from this .pptx or .potx file."),
    ] = None,
    students: Annotated[
        bool, typer.Option("--students", help="Leave out the speaker notes, for a deck that students get.")
    ] = False,
    answers: Annotated[bool, typer.Option("--answers", help="Make the handout's answer key.")] = False,
    version_count: Annotated[
        int | None,
        typer.Option(
            "--versions", metavar="N", help="Make N versions of the handout, with numbers drawn from [vary]."
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", help="Draw another set of versions. The same seed gives the same set."),
    ] = None,
    settings: SettingsOption = None,
    clip_number: ClipNumberOption = None,
    systems: SystemsOption = None,
) -> None:
    """Make a PowerPoint deck, a web deck or a handout. Only clips that have changed are rendered."""
    if version_count:
        start_fork_server()
    else:
        start_fork_server_for_lectures([file], clip_number)
    from mechanim.clip.lecture import load_lecture
    from mechanim.runtime.error_reporting import exit_on_error
    from mechanim.slides.builder import build_deck

    with exit_on_error(file):
        output = output or _build_default_output_path(file, clip_number, ".pptx")
        lecture = load_lecture(file, settings or (), clip_number)
        build_deck(
            lecture, quality, output, template, students, answers, version_count=version_count, seed=seed
        )
    print(output)


@app.command()
def quiz(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="This is the clip file or the lecture to read.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output_file",
            metavar="PATH",
            help="Write this file: a .zip for Canvas or an .xml for Moodle. The default is a .zip in media/.",
        ),
    ] = None,
    versions: Annotated[
        int | None,
        typer.Option(metavar="N", help="Make N versions of each problem that has [vary]. The default is 30."),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", help="Draw another set of versions. The same seed gives the same set.")
    ] = 1,
    settings: SettingsOption = None,
    clip_number: ClipNumberOption = None,
    systems: SystemsOption = None,
) -> None:
    """Make a quiz for Canvas or Moodle, with a figure and a worked solution for each version."""
    start_fork_server()
    from mechanim.clip.lecture import load_lecture
    from mechanim.quiz.builder import export_quiz
    from mechanim.runtime.error_reporting import exit_on_error

    with exit_on_error(file):
        output = output or _build_default_output_path(file, clip_number, ".zip")
        lecture = load_lecture(file, settings or (), clip_number)
        warnings = export_quiz(lecture, output, versions, seed)
    for warning in [*warnings, *lecture.list_warnings()]:
        print(warning, file=sys.stderr)
    print(output)


@app.command()
def video(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="This is the clip file or the lecture to read.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output_file",
            metavar="PATH",
            help="Write the video to this .mp4 file. The default is a file in media/.",
        ),
    ] = None,
    script: Annotated[
        bool, typer.Option("--script", help="Print each step's id and narration, and make no video.")
    ] = False,
    no_voice: Annotated[
        bool,
        typer.Option(
            "--no-voice", help="Make the video without synthesized speech. Reading time sets the pace."
        ),
    ] = False,
    voice: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_PATH",
            help="Speak with this built-in voice, or with the Piper voice in this .onnx file.",
        ),
    ] = None,
    recordings: Annotated[
        Path | None,
        typer.Option(
            metavar="DIRECTORY",
            help="Use your own audio files from this directory, each named after a step's id.",
        ),
    ] = None,
    burn_captions: Annotated[
        bool, typer.Option("--burn-captions", help="Draw the captions below the picture.")
    ] = False,
    quality: Annotated[
        str,
        typer.Option(
            "-q",
            "--quality",
            metavar="l|m|h|p|k",
            help="Choose the size of the video: l is 480p, m is 720p, h is 1080p, p is 1440p and k is 4K.",
        ),
    ] = "h",
    settings: SettingsOption = None,
    clip_number: ClipNumberOption = None,
    systems: SystemsOption = None,
) -> None:
    """Make a narrated worked example, with captions. Only steps that have changed are rendered."""
    start_fork_server_for_lectures([file], clip_number)
    from mechanim.clip.lecture import load_lecture
    from mechanim.runtime.error_reporting import exit_on_error
    from mechanim_physics import InputError

    with exit_on_error(file):
        if script and output:
            raise InputError.at("--script", "this prints the script and writes no file. Remove -o.")
        lecture = load_lecture(file, settings or (), clip_number)
        if script:
            from mechanim.video_export.script import format_script

            print(format_script(lecture))
            return
        from mechanim.commands.video import write_video
        from mechanim.video_export.builder import VideoOptions

        output = output or _build_default_output_path(file, clip_number, ".mp4")
        write_video(lecture, output, VideoOptions(quality, not no_voice, voice, recordings, burn_captions))


@app.command()
def explore(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="This is the clip file or the lecture to read. It needs ranges in [vary]."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output_file",
            metavar="PATH",
            help="Write the page to this .html file. The default is a file in media/.",
        ),
    ] = None,
    stops: Annotated[
        int | None,
        typer.Option(
            min=2,
            metavar="N",
            help="Limit each problem to N combinations of slider values, for a smaller page.",
        ),
    ] = None,
    settings: SettingsOption = None,
    clip_number: ClipNumberOption = None,
    systems: SystemsOption = None,
) -> None:
    """Make one offline page with a slider for each range, for students."""
    start_fork_server()
    from mechanim.clip.lecture import load_lecture
    from mechanim.explore.builder import write_explore_page
    from mechanim.runtime.error_reporting import exit_on_error
    from mechanim.runtime.workers import exit_on_sigterm

    with exit_on_error(file), exit_on_sigterm():
        output = output or _build_default_output_path(file, clip_number, "_sliders.html")
        write_explore_page(load_lecture(file, settings or (), clip_number), output, stops)
        print(output)


@app.command()
def preview(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]",
            help="Open this clip file, lecture or example. The default is the gallery of examples.",
        ),
    ] = None,
    port: Annotated[
        int,
        typer.Option(
            min=0,
            max=65535,
            metavar="N",
            help="Serve the page on this port. At 0, the file's path chooses the port.",
        ),
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the page's address, and do not open a browser.")
    ] = False,
    systems: SystemsOption = None,
) -> None:
    """Build a clip or a lecture in a browser, while it plays. Ctrl-C ends it."""
    from mechanim.preview.server import serve_preview
    from mechanim.runtime.error_reporting import exit_on_error

    with exit_on_error(file or "mechanim"):
        serve_preview(file, systems or [], port, should_open_browser=not no_browser)


def main() -> None:
    """Run the `mechanim` command. This is the console entry point."""
    from mechanim.commands.console import TransliteratingStream
    from mechanim.runtime.process_settings import configure_command_process

    configure_command_process()
    sys.stdout = TransliteratingStream(sys.stdout)
    sys.stderr = TransliteratingStream(sys.stderr)
    enable_fork_server()
    app()
