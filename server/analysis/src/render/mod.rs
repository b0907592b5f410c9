//! Evaluates a definition as Dataform would, and maps the SQL that it prints back to the source.
