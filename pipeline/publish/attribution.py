"""Whom to credit for a source, and which sources may not be passed on."""

from pipeline.publish.provenance import SourceUse, source_formats
from pipeline.run.session import Session

RESTRICTED_FORMATS = ("hle", "medxpertqa")  # Their authors ask that they not be shared.
_PAPERS = {
    "hle": "Humanity's Last Exam (Phan et al., 2025)",
    "huatuo": "HuatuoGPT-o1 (Chen et al., 2024)",
    "medbullets": "MedBullets (Chen et al., 2024)",
    "medmcqa": "MedMCQA (Pal et al., 2022)",
    "medqa": "MedQA (Jin et al., 2020)",
    "medxpertqa": "MedXpertQA (Zuo et al., 2025)",
    "mmlu": "MMLU (Hendrycks et al., 2021)",
    "mmlu_pro": "MMLU-Pro (Wang et al., 2024)",
    "pubmedqa": "PubMedQA (Jin et al., 2019)",
}


def credit(source: SourceUse) -> str:
    """A format does not prove whose questions a local file holds, so its wording is careful."""
    paper = _PAPERS.get(source.format or "")
    if source.hub:
        return f"{paper}, from {source.hub}" if paper else source.hub
    return f"A file in the format of {paper}" if paper else "The project's own file"


def restricted_sources(session: Session) -> list[str]:
    formats = source_formats(session)
    return sorted(name for name, format in formats.items() if format in RESTRICTED_FORMATS)
