# Every call asks a person until you name your tools here. Edits apply from the next call.
version: 1
default: ask
