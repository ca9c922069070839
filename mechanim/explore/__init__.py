"""The slider page: every stop of `[vary]`, solved and drawn beforehand, in one offline HTML file."""
