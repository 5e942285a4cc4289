"""Each request as a call to the library. These run in a worker thread."""

from pathlib import PurePath

import undertint
from undertint.errors import NothingFound
from undertint.imaging import writing
from undertint.imaging.reading import load
from undertint.payload import container, saving
from undertint.progress import Progress, report
from undertint.web import forms, replies, showing
from undertint.web.forms import passphrase_in, picture_in
from undertint.web.problems import blaming


def preview(form: forms.PreviewForm, progress: Progress) -> replies.Previewed:
    with blaming("picture"):
        return showing.previewed(picture_in(form, "picture"))


def capacity(form: forms.CoverForm, progress: Progress) -> replies.Size:
    with blaming("cover"):
        room = undertint.capacity(picture_in(form, "cover"), method=form.method, survive=form.survive)
    return replies.Size(bytes=room)


def size(form: forms.SecretsForm, progress: Progress) -> replies.Size:
    with blaming("files"):
        return replies.Size(bytes=undertint.size_of(form.secrets()))


def fit(form: forms.FitForm, progress: Progress) -> replies.Fitted:
    with blaming("files"):
        fitted = undertint.fit(form.secrets(), form.room, progress=progress)
    files = [secret for secret in fitted.secrets if secret.kind != "text"]
    packed = container.pack(files, checksum=False) if files else None
    return replies.Fitted(secrets=showing.shown(files, progress), losses=list(fitted.losses), packed=packed)


def hide(form: forms.HideForm, progress: Progress) -> replies.Hidden:
    cover = picture_in(form, "cover")
    stego = undertint.encode(
        cover,
        form.secrets(),
        passphrase=passphrase_in(form),
        method=form.method,
        survive=form.survive,
        progress=progress,
    )
    # Not the cover's own name, which would invite overwriting it or sending the wrong one; and nothing that tells.
    name = saving.safe_name(f"{PurePath(cover.name).stem}-1{writing.SUFFIX[stego.format]}")
    named = zip(saving.file_names(stego.secrets), stego.secrets, strict=True)
    return replies.Hidden(
        picture=replies.Download(name=name, data=stego.data),
        quality=replies.Quality.model_validate(stego, from_attributes=True),
        used=stego.used,
        capacity=stego.capacity,
        trials=list(stego.trials),
        notes=list(stego.notes),
        secrets=[replies.Fingerprint(name=name, sha256=secret.sha256) for name, secret in named],
    )


def compare(form: forms.CompareForm, progress: Progress) -> replies.Compared:
    return showing.compared(picture_in(form, "cover"), picture_in(form, "stego"))


def try_out(form: forms.TryForm, progress: Progress) -> replies.Tried:
    stego, passphrase = picture_in(form, "stego"), passphrase_in(form)
    report(progress, "simulating", 0)
    with blaming("channel"):
        arrived = load(undertint.simulate(stego, form.channel))
    try:
        opened = _opened(undertint.decode(arrived, passphrase, progress=progress))
    except NothingFound:
        # A mistyped passphrase must not pass for damage: this raises if the untouched picture fails too.
        undertint.decode(stego, passphrase, progress=progress)
        opened = None
    return replies.Tried(arrived=showing.previewed(arrived), opened=opened)


def reveal(form: forms.RevealForm, progress: Progress) -> replies.Revealed:
    revealed = undertint.decode(picture_in(form, "stego"), passphrase_in(form), progress=progress)
    return replies.Revealed(opened=_opened(revealed), secrets=showing.shown(revealed.secrets, progress))


def inspect(form: forms.InspectForm, progress: Progress) -> replies.Inspected:
    picture = picture_in(form, "picture")
    cover = picture_in(form, "cover") if form.cover else None
    report(progress, "running the tests", 0.1)
    with blaming("cover" if cover else "picture"):
        analysis = undertint.analyze(picture, cover)
    report(progress, "drawing", 0.6)
    return replies.Inspected(
        flagged=analysis.flagged,
        verdict=analysis.verdict,
        detectors_apply=analysis.detectors_apply,
        blind_spots=list(analysis.blind_spots),
        findings=[
            replies.Finding(name=found.file_name, data=found.data, description=found.description, text=found.preview)
            for found in analysis.findings
        ],
        planes=showing.planes(picture),
        heat_map=showing.png(analysis.heat_map()),
        quality=replies.Quality.model_validate(analysis.quality, from_attributes=True) if cover else None,
        difference=showing.difference(cover, picture) if cover else None,
    )


def _opened(revealed: undertint.Revealed) -> replies.Opened:
    return replies.Opened.model_validate(revealed, from_attributes=True)
