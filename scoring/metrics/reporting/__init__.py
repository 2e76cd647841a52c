"""Takes every metric that applies to users' tables, and shows the results."""
