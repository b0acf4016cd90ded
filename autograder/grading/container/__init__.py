"""Workers in Linux containers, for machines that cannot sandbox student code themselves."""
