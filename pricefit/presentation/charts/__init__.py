"""Pictures as plain geometry, which `templates/charts.html` draws as SVG."""
