"""Help with writing and reading blueprints: new ones from a few answers, descriptions, and the editor's schema."""
