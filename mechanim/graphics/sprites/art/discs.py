"""The art of balls, celestial bodies and wheels. One with a natural color has a rim in its body's color."""

ART = {
    "baseball": """100 100
        fill O 50 50 50
        white O 50 50 44
        #E0454F/4 2*M22 18Q48 50 22 82
        #E0454F/2.5 2*M24 33L35 28; 2*M29 50H41; 2*M24 67L35 72""",
    "basketball": """100 100
        fill O 50 50 50
        ink/3 M50 1.5V98.5; M1.5 50H98.5; 2*M16 15Q46 50 16 85""",
    "soccer_ball": """100 100
        fill O 50 50 50
        white O 50 50 45
        ink M50 33L66 45L60 64H40L34 45Z; 5*M50 17L37 7Q50 3 63 7Z
        ink/2.5 5*M50 34V16; 5*M63 8L80 18""",
    "tennis_ball": """100 100
        fill O 50 50 50
        #D3E844 O 50 50 45
        white/6 2*M20 20Q52 50 20 80""",
    "golf_ball": """100 100
        fill O 50 50 50
        white O 50 50 44
        metal O 50 50 4; 6*O 50 33 4; 12*O 50 17 3.5""",
    "bowling_ball": """100 100
        shade O 50 50 50
        fill M85.4 14.6A50 50 0 0 0 14.6 85.4C52 104 104 52 85.4 14.6Z
        ink O 40 26 6.5; O 61 28 6.5; O 48 52 8""",
    "billiard_ball": """100 100
        fill O 50 50 50
        white O 50 50 25
        ink/4 O 50 42 6.5; O 50 56.5 8""",
    "stone": """100 100
        fill M30 6L58 0Q80 6 92 24L100 56Q96 80 76 94L44 100Q18 94 6 76L0 44Q8 18 30 6Z
        shade M92 24L100 56Q96 80 76 94L44 100Q18 94 6 76L42 80L74 62Z
        tint M30 14L54 9L40 28L16 38Z""",
    "apple": """100 100
        #8A5A32/5 M50 26Q49 12 43 3
        fill M50 24C84 6 104 36 94 66C86 94 66 104 50 97C34 104 14 94 6 66C-4 36 16 6 50 24Z
        #4CB86A M52 17Q56 -2 78 2Q74 20 52 17Z
        tint/5 M19 52Q18 38 29 34""",
    "coin": """100 100
        shade O 50 50 50
        fill O 50 50 42
        shade/8 M41 36L53 28V72; M40 72H65""",
    "comet": """100 100
        wash O 50 50 56
        fill M30 5Q56 -6 78 10Q102 24 99 56Q94 92 58 99Q24 102 8 78Q-12 30 30 5Z
        shade O 64 34 11; O 34 62 13; O 70 72 7
        tint O 32 28 6; O 54 84 3""",
    "asteroid": """100 100
        fill M28 6Q46 -4 64 4Q72 14 86 16Q104 36 98 60Q90 70 86 84Q66 104 42 98Q14 94 6 72Q-10 30 28 6Z
        shade O 62 34 12 10; O 30 60 13; O 68 72 8; O 32 26 5""",
    "earth": """100 100
        #3F8FE0 O 50 50 50
        #5CC47F M22 9Q34 2 46 4Q52 12 42 18Q46 28 34 32Q28 38 34 44Q50 44 54 56Q52 68 42 76L36 92Q28 84 28 70
            Q20 60 25 48Q10 40 9 24Z; M68 8Q84 14 93 30L82 28Q72 32 66 26Q72 18 62 16Z
            ; M72 36Q86 32 97 40Q101 60 88 76Q80 76 80 60Q66 58 66 48Z""",
    "moon": """100 100
        #C3CAD8 O 50 50 50
        #949EB3 O 34 30 12; O 68 56 15; O 34 70 8; O 66 22 6; O 16 52 4; O 58 86 5""",
    "sun": """100 100
        #FFA52E O 50 50 50
        #FFD447 O 50 50 42""",
    "tire": """100 100
        dark O 50 50 50
        fill O 50 50 31
        shade 5*O 50 31 6.5; O 50 50 6
        metal/2.5 18*M50 2V8""",
    "fan": """100 100
        metal/2 O 50 50 49
        fill 4*M50 50C28 30 34 4 52 5C74 6 70 28 50 50Z
        shade O 50 50 11
        tint O 50 50 4""",
    "wind_turbine": """100 100
        fill 3*M48 50L48.5 2Q50 -2 51.5 2L58 34Q58 42 52 46V50Z
        shade O 50 50 7""",
    "merry_go_round": """100 100
        shade O 50 50 50
        fill O 50 50 46
        tint 3*M50 50V4A46 46 0 0 1 89.8 27Z
        shade/2.5 6*M50 50V10
        dark O 50 50 6""",
    "grindstone": """100 100
        shade O 50 50 50
        fill O 50 50 45
        shade 7*O 50 15 2; 5*O 60 27 1.6; 9*O 30 18 1.3; O 50 50 14
        dark R 43 43 14 14 1""",
    "flywheel": """100 100
        shade O 50 50 50
        fill O 50 50 43
        shade O 50 50 13; O 50 84 4
        dark O 50 50 5""",
    "record": """100 100
        dark O 50 50 50
        metal/0.7 O 50 50 43; O 50 50 36; O 50 50 29
        fill O 50 50 20
        white O 50 50 2.5; R 42 36 16 4 2""",
    "yo_yo": """100 100
        shade O 50 50 50
        fill O 50 50 43
        tint 3*M43 13Q50 11 57 13L54 28H46Z
        shade O 50 50 9""",
    "gear": """100 100
        fill O 50 50 41; 12*M43 12L46 0H54L57 12Z
        shade 5*O 50 26 7; O 50 50 11
        tint O 50 50 4""",
}
