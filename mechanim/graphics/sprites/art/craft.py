"""The art of aircraft, spacecraft, boats and projectiles."""

ART = {
    "plane": """230 80
        shade M2 0H18Q23 0 27 5L54 34H12Z
        fill M4 30H188Q214 31 228 48Q233 60 208 61H70Q36 58 4 38Z
        shade M104 48H146L96 80H76Z; M14 36H44L18 50H2Z
        glass M200 36Q211 38 218 45H200Z; O 84 40 3.5; O 102 40 3.5; O 120 40 3.5; O 138 40 3.5; O 156 40 3.5
            ; O 174 40 3.5""",
    "jet": """230 75
        shade M10 0H28L66 36H18Z; R 0 37 16 16 3
        glass M136 33Q160 12 188 37Z
        fill M12 34L130 29Q186 31 230 48Q180 57 130 57H12Z
        shade M62 46H140L72 75H50Z""",
    "plane_on_wheels": """230 80
        metal/4 M104 56V72; M192 56V73
        shade M2 -6H18Q23 -6 27 -1L54 28H12Z
        fill M4 24H188Q214 25 228 42Q233 54 208 55H70Q36 52 4 32Z
        shade M100 43H150L112 62H80Z; M14 30H44L18 44H2Z
        glass M200 30Q211 32 218 39H200Z; O 84 34 3.5; O 102 34 3.5; O 120 34 3.5; O 138 34 3.5; O 156 34 3.5
            ; O 174 34 3.5
        wheel 104 71 9
        wheel 192 72 8""",
    "jet_on_wheels": """230 75
        metal/4 M84 48V66; M168 46V67
        shade M10 -8H28L66 28H18Z; R 0 29 16 16 3
        glass M136 25Q160 4 188 29Z
        fill M12 26L130 21Q186 23 230 40Q180 49 130 49H12Z
        shade M62 38H140L76 54H50Z
        wheel 84 66 9
        wheel 168 67 8""",
    "comet_tail": """100 100
        wash M50 0L420 -40Q330 50 420 140L50 100Z
        wash M50 4L320 0Q270 50 320 100L50 96Z
        wash M50 8Q150 14 240 50Q150 86 50 92Z""",
    "helicopter": """220 105
        metal/5 M60 4H216; M138 4V24; M102 101H184Q196 101 200 93; M122 82L118 100; M166 82L170 100
        fill M8 36L100 38Q110 20 140 20H156Q204 26 206 62Q206 85 172 85H128Q104 85 92 58L8 46Z
        shade M2 14H14L30 44L16 62H6L12 42Z; M99 71H204Q198 85 172 85H128Q110 85 99 71Z
        glass M156 29Q192 33 197 59H164Q156 59 156 51Z; R 124 32 24 25 5""",
    "drone": """170 70
        metal/5 M3 4H59; M111 4H167; M68 44L54 67H44; M102 44L116 67H126
        shade R 25 4 12 28 4; R 133 4 12 28 4; R 28 24 114 9 4
        fill R 56 14 58 32 14
        dark O 85 51 10
        glass O 85 52 4.5""",
    "balloon": """130 180
        metal/3 M46 132L52 158; M84 132L78 158
        fill M65 0C140 0 152 76 86 136H44C-22 76 -10 0 65 0Z
        shade M65 0C98 6 102 76 74 136H56C28 76 32 6 65 0Z
        #B98A56 M47 156H83L80 176Q79 180 75 180H55Q51 180 50 176Z""",
    "parachute": """150 180
        metal/2 M2 62L68 128; M50 60L70 126; M100 60L80 126; M148 62L82 128
        fill M0 64C4 -21 146 -21 150 64Q125 48 100 62Q75 48 50 62Q25 48 0 64Z
        shade M75 0Q102 16 100 62Q75 48 50 62Q48 16 75 0Z
        dark/8 M71 152L68 176; M79 152L82 176
        fill/6 M68 134L58 116; M82 134L92 116
        fill R 66 128 18 27 6
        #E8B48C O 75 119 8""",
    "rocket": """170 60
        dark M4 20L22 23V37L4 40Z
        shade M0 0Q36 -1 58 16V44Q36 61 0 60L18 42V18Z
        fill M18 17Q60 9 100 11Q146 13 170 30Q146 47 100 49Q60 51 18 43Z
        shade M136 16Q157 21 170 30Q157 39 136 44Z; O 104 30 12
        glass O 104 30 8""",
    "flame": """170 60
        fill M6 19Q-22 8 -72 30Q-22 52 6 41Z
        #FFE08A M6 24Q-12 19 -38 30Q-12 41 6 36Z""",
    "satellite": """220 90
        metal/6 M60 52H160; M110 30V8
        #4F86D9 R 0 26 72 52 3; R 148 26 72 52 3
        glass/2 M24 27V77; M48 27V77; M1 52H71; M172 27V77; M196 27V77; M149 52H219
        fill R 84 24 52 66 8
        shade R 84 64 52 12
        metal M86 2H134Q130 22 110 22Q90 22 86 2Z""",
    "spaceship": """160 80
        dark R 0 36 18 12 3; R 0 52 18 12 3
        shade M6 0H22L58 34H16Z
        fill M14 32H112Q140 32 158 52Q165 66 140 67H14Z
        shade M30 56H108L42 80H14Z
        glass M116 38Q132 39 143 50H116Z""",
    "lander": """120 100
        metal/5 M36 62L12 96; M84 62L108 96; M2 97H22; M98 97H118
        dark M52 68H68L74 86H46Z
        fill M42 0H78L94 18V46H26V18Z
        shade R 20 42 80 28 4
        glass O 60 22 10""",
    "boat": """220 80
        tint M54 42L62 6Q63 0 70 0H122Q128 0 132 5L158 42Z
        dark M72 10H94V30H68Z; M102 10H123L137 30H102Z
        fill M0 40H150L220 30Q206 68 172 80H14Q4 66 0 40Z
        shade M6 66H194Q184 76 172 80H14Z""",
    "loaded_boat": """220 80
        seam 100
        fill M0 0H220Q212 60 176 80H24Q4 56 0 0Z
        shade M0 0H220L217 15H1Z""",
    "canoe": """240 45
        seam 120
        fill M2 -8Q14 2 44 2H196Q226 2 238 -8Q246 45 192 45H48Q-6 45 2 -8Z
        shade/6 M3 -6Q14 3 44 3H196Q226 3 237 -6""",
    "raft": """200 40
        seam 100
        shade R 5 19 192 21 10
        fill R 0 0 200 22 11
        tint O 189 11 6 7; O 187 30 5 6
        metal/5 M34 2V38; M160 2V38""",
    "ship": """240 99
        shade M78 0H98L102 26H78Z; M118 0H138L142 26H118Z
        tint R 56 22 112 22 4; R 30 40 164 24 4
        dark R 66 29 92 6 3; R 42 47 140 6 3
        fill M0 60H186L240 52Q228 84 206 99H20Q4 84 0 60Z
        shade M10 87H219L206 99H20Z""",
    "football": """110 68
        fill M0 34C22 -11 88 -11 110 34C88 79 22 79 0 34Z
        white/4 M22 13Q17 34 22 55; M88 13Q93 34 88 55
        white/3 M37 30H73; M43 24V36; M55 24V36; M67 24V36""",
    "puck": """110 45
        shade M0 12H110V33A55 12 0 0 1 0 33Z
        fill O 55 12 55 12""",
    "arrow": """200 30
        fill/6 M6 15H178
        shade M0 0H30L46 15L30 30H0L12 15Z
        metal M168 3L200 15L168 27L173 15Z""",
    "dart": """120 33
        metal/3 M88 16.5H119
        shade M0 0H20L42 16.5L20 33H0L8 16.5Z
        fill R 24 13.5 40 6; R 54 9 42 15 7""",
    "bullet": """100 40
        fill M0 0H50Q84 2 100 20Q84 38 50 40H0Z
        shade R 0 0 16 40""",
    "boat_from_above": """200 84
        fill M6 8Q60 -3 110 2Q170 10 200 42Q170 74 110 82Q60 87 6 76Q-4 42 6 8Z
        shade M18 18Q70 10 112 14V70Q70 74 18 66Z
        glass M112 14L130 18Q146 42 130 66L112 70Q122 42 112 14Z
        tint R 52 14 16 56 2""",
    "plane_from_above": """200 190
        shade M134 86L76 0H58L88 86V104L58 190H76L134 104Z; M40 90L14 58H2L12 95L2 132H14L40 100Z
        fill M4 95Q20 82 60 82H164Q194 84 200 95Q194 106 164 108H60Q20 108 4 95Z
        glass M172 86Q192 95 172 104Q177 95 172 86Z""",
    "jet_from_above": """200 140
        shade M132 60L58 0H42L50 60V80L42 140H58L132 80Z; M42 60L14 34H2L8 70L2 106H14L42 80Z
        fill M4 59H120Q166 59 200 70Q166 81 120 81H4Z
        glass O 148 70 19 6""",
    "helicopter_from_above": """200 150
        shade R 2 54 12 42 4; R 96 44 72 6 3; R 96 100 72 6 3
        fill M4 71L90 66Q104 50 140 50Q186 52 188 75Q186 98 140 100Q104 100 90 84L4 79Z
        glass M160 56Q181 61 182 75Q181 89 160 94Q168 75 160 56Z
        metal/6 M68 8L188 142; M188 8L68 142
        dark O 128 75 8""",
    "puck_from_above": """100 100
        shade O 50 50 50
        fill O 50 50 41""",
    "canoe_from_above": """200 56
        fill M0 28C44 -9 156 -9 200 28C156 65 44 65 0 28Z
        shade M22 28C58 1 142 1 178 28C142 55 58 55 22 28Z
        tint R 58 11 11 34; R 131 11 11 34; R 97 7 6 42""",
}
