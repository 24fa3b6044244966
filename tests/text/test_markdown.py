from skill_lib.text.markdown import Role, walk

NOTE = """\
---
tags: home
---
# House
## Heating
Boiler:
- Serviced in May
  - by Ola
Then some prose.
More prose.
```
# not a heading
```
| Room | Valve |
|---|---|
| Attic | 3 |

Garden
======
• Figs
"""


def test_each_line_has_its_role_and_what_it_stands_under():
    lines = [line for line in walk(NOTE.splitlines()) if line.role not in (Role.FILLER, Role.FRONTMATTER)]

    assert [(line.role, line.text, [parent.text for parent in line.above]) for line in lines] == [
        (Role.HEADING, "House", []),
        (Role.HEADING, "Heating", ["House"]),
        (Role.LABEL, "Boiler:", ["House", "Heating"]),
        (Role.BULLET, "Serviced in May", ["House", "Heating", "Boiler:"]),
        (Role.BULLET, "by Ola", ["House", "Heating", "Boiler:", "Serviced in May"]),
        (Role.TEXT, "Then some prose.", ["House", "Heating", "Boiler:"]),
        (Role.TEXT, "More prose.", ["House", "Heating"]),
        (Role.CODE, "```", ["House", "Heating"]),
        (Role.CODE, "# not a heading", ["House", "Heating"]),
        (Role.CODE, "```", ["House", "Heating"]),
        (Role.TABLE_HEADER, "| Room | Valve |", ["House", "Heating"]),
        (Role.ROW, "| Attic | 3 |", ["House", "Heating", "| Room | Valve |"]),
        (Role.LABEL, "Garden", []),
        (Role.BULLET, "Figs", ["Garden"]),
    ]


def test_search_knows_an_underlined_heading(memory, write):
    write("memory/home.md", NOTE)

    assert memory.search("Figs")[0].heading == "Garden"
