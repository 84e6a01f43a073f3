"""The browser editor: `project` holds the work, `server` offers it over HTTP, and `page` shows it."""
