"""The options of every interface. They import little, so that `--help` is quick."""
