"""Find the faulty line of a wrong answer, by trying small edits of it on the public cases."""
