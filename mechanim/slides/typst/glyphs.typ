// A document of single characters, which fails to compile as PDF/A if a glyph is missing.

#import "paragraphs.typ": apply-fonts
#set document(date: datetime(year: 2000, month: 1, day: 1))  // required by PDF/A
#apply-fonts(json("/data.json").characters.join(" "), "en")
