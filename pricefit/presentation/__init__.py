"""A model for people to read: the charts and wording that the report and the web page share."""
