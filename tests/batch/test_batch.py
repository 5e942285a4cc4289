import csv
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from PIL import Image

import undertint
from undertint import InputError, batch
from undertint.batch import workers
from undertint.batch.jobs import Job, plan
from undertint.batch.tasks import Task

OPEN = ["--method", "lsb", "--no-encryption"]


@pytest.fixture
def album(workspace, photo):
    """Make pictures under album/."""

    def make(*names):
        for number, name in enumerate(names):
            Path("album", name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(photo[number : number + 48, :64]).save(Path("album", name))

    return make


def lines(text):
    return {Path(line["picture"]).name: line for line in map(json.loads, text.splitlines())}


def stamps(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path(folder).rglob("*.png")}


def test_a_folder_goes_there_and_back_and_a_bad_file_stops_nothing(album, command):
    album("a.PNG", "trip/b.jpg")
    Path("album/broken.png").write_text("not a picture")
    Path("album/._a.png").write_text("left by macOS")
    hidden = command("batch", "encode", "album", "-t", "mine", "--method", "lsb", "-o", "marked")
    assert hidden.status == 2
    statuses = {name: line["status"] for name, line in lines(hidden.out).items()}
    assert statuses == {"a.PNG": "done", "b.jpg": "done", "broken.png": "failed"}
    assert command("batch", "decode", "marked", "-o", "secrets").status == 0
    revealed = {path.parent: path.read_text() for path in Path("secrets").rglob("*.txt")}
    assert revealed == {Path("secrets/a"): "mine", Path("secrets/trip/b"): "mine"}
    again = batch.decode("marked", "sieben Möwen", output="secrets", workers=1)
    assert (again.done, again.skipped, again.status) == (0, 2, 0)


@pytest.mark.parametrize("report", ["report.csv", "report.jsonl"])
def test_a_second_run_finishes_the_work_and_the_report(album, command, report):
    album("a.png", "b.png", "c.png")
    Path("album/c.png").write_text("broken for now")
    encode = [*f"batch encode album -t mine -o album/marked --report {report} --workers 1".split(), *OPEN]
    assert command(*encode).status == 2
    finished = stamps("album/marked")
    album("c.png")
    with Path(report).open("a") as file:
        file.write('{"picture": "cut off by a ki')
    assert command(*encode).status == 0
    assert finished.items() < stamps("album/marked").items()
    with Path(report).open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file) if report.endswith("csv") else map(json.loads, file))
    assert sorted((Path(row["picture"]).name, row["status"]) for row in rows) == [(f"{n}.png", "done") for n in "abc"]


def test_an_output_with_another_secret_is_neither_finished_nor_replaced(album):
    album("a.png")
    setting = {"output": "marked", "method": "lsb", "encryption": False}
    batch.encode("album", "first", **setting)
    [line] = batch.encode("album", "second", **setting).failed
    assert "--force" in line["error"]
    assert undertint.decode("marked/a.png").text == "first"
    assert batch.encode("album", "second", force=True, **setting).done == 1
    assert undertint.decode("marked/a.png").text == "second"


def test_only_a_folder_with_the_pictures_secrets_is_finished(album):
    album("a.png")
    Path("secrets/a").mkdir(parents=True)
    Path("secrets/a/.DS_Store").touch()
    setting = {"output": "secrets", "workers": 1}
    undertint.encode("album/a.png", "first", method="lsb", encryption=False).save("a.png")
    assert batch.decode("a.png", **setting).done == 1
    undertint.encode("album/a.png", "second", method="lsb", encryption=False).save("a.png", force=True)
    [line] = batch.decode("a.png", **setting).failed
    assert "--force" in line["error"]
    assert Path("secrets/a/message.txt").read_text() == "first"


@pytest.mark.parametrize("report", ["report.csv", "report.jsonl"])
def test_work_done_again_replaces_its_line_in_a_private_report(album, report):
    def rows():
        with Path(report).open(encoding="utf-8-sig") as file:
            rows = csv.DictReader(file) if report.endswith("csv") else map(json.loads, file)
            return sorted((Path(row["picture"]).name, row["status"], int(row.get("used") or 0)) for row in rows)

    album("a.png", "b.png", "c.png")
    setting = {"output": "marked", "method": "lsb", "encryption": False, "report": report, "workers": 1}
    batch.encode("album", "one", **setting)
    assert Path(report).stat().st_mode & 0o777 == 0o600
    Path("marked/a.png").unlink()
    batch.encode(["album/a.png", "album/b.png"], "other", **setting)
    assert rows() == [("a.png", "done", 5), ("b.png", "failed", 0), ("c.png", "done", 3)]
    assert Path(report).stat().st_mode & 0o777 == 0o600


def test_every_kind_of_picture_in_a_folder_is_found(tmp_path):
    names = ["a.jpe", "b.HIF", "c.mpo"]
    for name in [*names, "d.pdf"]:
        (tmp_path / name).touch()
    assert [job.picture.name for job in plan([tmp_path], None, False)] == names


def test_a_manifest_gives_each_picture_its_own_secrets(album, command):
    album("a.png")
    Path("album/plan.bin").write_bytes(b"plan")
    Path("album/list.csv").write_text('cover,text,secret,output\na.png,"Dear Ada, hi",,ada.webp\na.png,,plan.bin,\n')
    assert command("batch", "encode", "album/list.csv", *OPEN, "-o", "out", "--workers", "1").status == 0
    assert undertint.decode("out/ada.webp").value == "Dear Ada, hi"
    assert undertint.decode("out/a.png").value == b"plan"


def test_a_reduced_copy_of_another_secret_is_not_finished_work(workspace, photo):
    Path("album").mkdir()
    Image.fromarray(photo[:24, :24]).save("album/a.png")
    for name, top in [("map.png", 0), ("plan.png", 100)]:
        Image.fromarray(photo[top : top + 48, 300:348]).save(name)
    setting = {"output": "marked", "method": "lsb", "encryption": False, "fit": True, "workers": 1}
    assert batch.encode("album", Path("map.png"), **setting).done == 1
    assert undertint.decode("marked/a.png").secrets[0].reduced
    assert batch.encode("album", Path("map.png"), **setting).skipped == 1
    for other in (Path("plan.png"), "a text"):
        assert "does not hold these secrets" in batch.encode("album", other, **setting).failed[0]["error"]


def test_analysis_resumes_from_its_report_in_which_names_stay_text(album):
    album("x;=1+1\n.png", "größe.png")
    Path("album/=cmd.png").write_text("broken")
    assert batch.analyze("album", report="found.csv", workers=1).done == 2
    again = batch.analyze("album", report="found.csv", workers=1)
    assert (again.done, again.skipped, len(again.failed)) == (0, 2, 1)
    text = Path("found.csv").read_text("utf-8-sig")
    assert len(text.splitlines()) == 4
    assert "größe.png" in text
    for delimiter in ",;":
        cells = [cell for row in csv.reader(text.splitlines(), delimiter=delimiter) for cell in row]
        assert not any(cell.startswith(("=", "+", "@")) for cell in cells)


def test_a_picture_has_a_line_for_each_time_that_it_is_listed(album):
    album("a.png")
    for times, done in [(2, 2), (2, 0), (3, 1)]:
        assert batch.analyze(["album/a.png"] * times, report="found.jsonl", workers=1).done == done
        assert len(Path("found.jsonl").read_text().splitlines()) == times


def test_an_output_with_no_name_is_left_for_its_own_row_to_refuse(tmp_path):
    (tmp_path / "list.csv").write_text("picture,output\na.png,/\nb.png,\n")
    assert [job.output.name for job in plan([tmp_path / "list.csv"], tmp_path / "out", True)] == ["", "b"]


@pytest.mark.parametrize("name", ["mine.csv", "mine.jsonl"])
def test_a_report_never_replaces_another_file(album, name):
    album("a.png")
    Path(name).write_text("picture\nalbum/a.png\n")
    with pytest.raises(InputError, match="another name"):
        batch.analyze("album", report=name, force=True)
    assert Path(name).read_text() == "picture\nalbum/a.png\n"


def test_pictures_of_one_name_get_outputs_of_their_own(album):
    album("a.png", "A.jpg", "b.png", "b-2.png")
    jobs = plan([Path("album"), Path("album/b.png"), Path("album/b.png"), Path("album/b-2.png")], Path("out"), True)
    names = ["album/A-jpg", "album/a-png", "album/b-2", "album/b", "b", "b-2", "b-2-2"]
    assert [job.output for job in jobs] == [Path("out", name) for name in names]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("encode album -t hi -o album", "cannot take the results"),
        ("encode album -t hi", "-o"),
        ("encode album -o out", "nothing to hide"),
        ("encode album -t hi -o out --method lsb --format jpeg", "erase"),
        ("encode album -t hi -o photo.png", "not a folder"),
        ("analyze missing", "no folder"),
        ("analyze empty", "no pictures"),
        ("analyze album --workers 0", "1 or more"),
        ("analyze album --report found.xlsx", ".csv"),
    ],
)
def test_a_batch_that_cannot_work_is_refused_whole(album, command, files, line, cause):
    album("a.png")
    Path("empty").mkdir()
    before = files()
    done = command("batch", *line.split())
    assert (done.status, done.out) == (2, "")
    assert cause in done.err
    assert files() == before


def test_a_picture_that_kills_its_process_fails_alone():
    class Fatal(Task):
        def perform(self, job):
            return {} if job.picture.name != "1" else os._exit(9)

    pool = workers.start(1, None, 4)
    try:
        results = list(workers.run_all(pool, Fatal(), [Job(Path(str(number))) for number in range(4)]))
    finally:
        pool.close()
    assert sorted((int(job.picture.name), line["status"]) for job, line in results) == list(
        enumerate(["done", "failed", "done", "done"])
    )


def test_a_dask_worker_killed_midway_loses_and_repeats_nothing(album):
    from distributed import Client, LocalCluster

    names = [f"{number}.png" for number in range(12)]
    album(*names)
    rows = [f"album/{name},{name},{'slow' * (name == '8.png')}" for name in names]
    Path("list.csv").write_text("\n".join(["picture,text,secret", *rows]))
    os.mkfifo("slow")  # the worker that reads this secret stays in the middle of its job
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        ThreadPoolExecutor(1) as background,
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as cluster,
        Client(cluster) as client,
    ):
        processes = client.run(os.getpid)
        setting = {"output": "out", "encryption": False, "method": "lsb", "report": "report.jsonl"}
        run = background.submit(batch.encode, "list.csv", scheduler=cluster.scheduler_address, **setting)
        while not (stuck := [worker for worker, tasks in client.call_stack().items() if "in _file" in str(tasks)]):
            assert not wait([run], timeout=0.2).done, run.result()
        finished = stamps("out")
        Path("ready").write_text("at last")
        Path("ready").replace("slow")
        os.kill(processes[stuck[0]], signal.SIGKILL)
        tally = run.result(timeout=300)

    assert (tally.done + tally.skipped, tally.failed) == (len(names), [])
    assert sorted(json.loads(line)["picture"] for line in Path("report.jsonl").read_text().splitlines()) == sorted(
        str(Path("album", name).absolute()) for name in names
    )
    assert 0 < len(finished) < len(names)
    assert finished.items() < stamps("out").items()
    assert [undertint.decode(Path("out", name)).text for name in names] == names
    assert undertint.decode("out/8.png").value[1] == b"at last"
