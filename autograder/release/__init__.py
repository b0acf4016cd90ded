"""Generation of release/, the public cases and the gradebook's cells from source/ and specs/."""
