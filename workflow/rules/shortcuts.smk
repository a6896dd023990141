# Names for the command line, such as `snakemake tables_book`. They only ask for files.

SHORTCUTS = {
    "data": layout.data_files,
    "fit": layout.fit_files,
    "tables": layout.table_files,
    "figures": layout.figure_files,
    "report": layout.all_files,
}

for study in STUDIES.values():
    for part, files_of in SHORTCUTS.items():
        if STANDALONE and re.fullmatch(r"\w+", study.name, re.ASCII):

            rule:
                name:
                    f"{part}_{study.name}"
                input:
                    in_folder(study, files_of(study)),
