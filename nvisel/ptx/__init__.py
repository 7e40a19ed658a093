"""PTX text: its reader, and what each instruction means."""
