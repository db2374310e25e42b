"""Formats that researchers have and that are not read, each with its way out."""

import re

_RAW = "It holds raw data. Process the samples into one table, and save that as CSV."
_UNPACK = "Unpack it, and give the table in it."
_CSV = "Save the table as CSV."
_KNOWN = {
    rb"\^HEADER|!Checksum\s": (
        "a SomaScan ADAT file",
        "In R: write.csv(SomaDataIO::read_adat(file), 'table.csv').",
    ),
    rb"#METABOLOMICS WORKBENCH": (
        "a Metabolomics Workbench mwTab file",
        "Save the lines between MS_METABOLITE_DATA_START and _END as a file of their own, and "
        "pass --target Factors.",
    ),
    rb"\^(DATABASE|SERIES|DATASET|SAMPLE) = ": ("a GEO SOFT file", "Use the series matrix."),
    rb"MATLAB 7\.3": ("a MATLAB 7.3 file", "Save it with save(..., '-v7')."),
    rb"\x89HDF": (
        "an HDF5 file, such as Loom, BIOM or 10x",
        "Convert it to .h5ad with scanpy, or to text with `biom convert --to-tsv`.",
    ),
    rb'\s*\{\s*"id":': ("a BIOM file", "Convert it with `biom convert --to-tsv`."),
    rb'\s*(\[\s*)?\{\s*"': ("a JSON file", _CSV),
    rb"%%MatrixMarket": ("a Matrix Market file", "Read it with scanpy, and save it as .h5ad."),
    rb"##fileformat=VCF": ("a VCF file", "Export genotypes with `plink2 --export A`."),
    rb"(COM\t.*\s+)*MTD\tmzTab": ("an mzTab file", "Save its PRT or SML section as CSV."),
    rb"<Header>\s+FileVersion": ("a NanoString RCC file", "Export all lanes from nSolver as CSV."),
    rb"\[CEL\]|\x40\0\0\0\x04\0\0\0|\x3b\x01\0\0\0": ("an Affymetrix CEL file", _RAW),
    rb"IDAT[\x01-\x03]": ("an Illumina IDAT file", _RAW),
    rb"FCS[23]\.\d ": ("a flow cytometry file", _RAW),
    rb"BAM\x01|@HD\tVN|@\S+.*\n[ACGTN]{20}": ("a file of sequencing reads", _RAW),
    rb"(?s).*<(indexed)?mz(X?ML)": ("a file of mass spectra", _RAW),
    rb"(?i)\s*<(\?xml|!doctype|html|table)": ("an XML or HTML file", _CSV),
    rb"HEADER RECORD\*{7}": ("a SAS transport file", _CSV),
    rb"SQLite format 3": ("an SQLite database", _CSV),
    rb"%PDF-": ("a PDF document", _CSV),
    rb"\x93NUMPY": ("a NumPy array", "Save it with numpy.savetxt."),
    rb"\x80[\x02-\x05][\x95c}\]]": ("a pickle, which could run code if opened", _CSV),
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": ("a compressed file", _UNPACK),
    rb"(?s).{257}ustar": ("a tar archive", _UNPACK),
}


def refuse_by_name(start: bytes) -> None:
    """Raise if a file's first bytes are those of a known format that is not read."""
    for signature, (kind, advice) in _KNOWN.items():
        if re.match(signature, start.removeprefix(b"\xef\xbb\xbf")):
            raise ValueError(f"This is {kind}. That format is not read. {advice}")
