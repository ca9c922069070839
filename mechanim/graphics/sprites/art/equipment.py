"""The art of tools, laboratory equipment and small loads."""

ART = {
    "brick": """150 75
        seam 75
        #B5533C R 0 0 150 75 4
        #D2765A R 0 0 150 24 4
        #6E2E20 O 32 12 12 5; O 75 12 12 5; O 118 12 12 5
        #8E3D2B O 24 42 2; O 62 52 2; O 98 38 2; O 126 52 2
        fill R 0 66 150 9 3""",
    "ice_cube": """100 100
        fill R 0 0 100 100 14
        glass R 6 6 88 88 10
        white/6 M20 48V28Q20 20 28 20H48; M62 80H72Q80 80 80 72""",
    "log": """200 55
        seam 100
        fill R 0 0 188 55 12
        shade/3 M16 14H76; M52 29H140; M22 42H96; M116 14H160
        tint O 184 27.5 16 27.5
        shade/2.5 O 184 27.5 8 16; O 184 27.5 2 4""",
    "bottle": """50 130
        fill M17 6H33V30Q50 42 50 58V122Q50 130 42 130H8Q0 130 0 122V58Q0 42 17 30Z
        shade R 14 0 22 11 3
        white R 0 70 50 34""",
    "can": """70 100
        fill R 2 3 66 94
        metal R 0 0 70 9 4; R 0 91 70 9 4
        white O 35 50 21 17""",
    "egg": """75 100
        fill M37.5 0C62 0 75 40 75 62C75 112 0 112 0 62C0 40 13 0 37.5 0Z
        white M37.5 5C58 5 70 42 70 62C70 106 5 106 5 62C5 42 17 5 37.5 5Z""",
    "flowerpot": """85 115
        #4CB86A M42 56Q6 52 8 22Q38 24 42 56Z; M43 56Q79 52 77 22Q47 24 43 56Z; M42 52Q22 22 42 0Q63 22 43 52Z
        fill M7 60H78L68 115H17Z
        shade R 0 52 85 17 4""",
    "hammer": """150 75
        fill R 0 29 124 17 7
        metal M112 75V22Q112 6 100 0Q140 2 140 28V56H146V75Z""",
    "wrench": """160 55
        fill R 0 18 122 19 9; M156 12L134 16V39L156 43C136 70 106 48 106 27.5C106 7 136 -15 156 12Z
        shade R 12 24 78 7 3""",
    "key": """130 60
        fill/14 O 30 30 23
        fill M54 22H124L130 30L124 38H118V50H108V38H100V48H90V38H54Z""",
    "phone": """60 110
        fill R 0 0 60 110 10
        glass R 5 11 50 84 3
        shade R 22 100 16 4 2""",
    "television": """140 100
        shade R 62 80 16 16; R 36 93 68 7 3
        fill R 0 0 140 84 6
        glass R 8 8 124 68 2""",
    "safe": """110 120
        dark R 10 108 18 12 2; R 82 108 18 12 2
        shade R 0 0 110 112 7
        fill R 10 10 90 92 4
        white O 50 56 19; R 82 40 7 32 3
        dark O 50 56 8; R 48 39 4 12""",
    "volleyball": """100 100
        fill O 50 50 50
        white O 50 50 45
        fill/3.5 3*M50 50Q40 26 54 5; 3*M63 56Q54 32 69 9; 3*M78 57Q70 38 82 18""",
    "pumpkin": """120 100
        #4C8A4A/9 M60 22Q58 10 68 5
        shade O 34 59 34 39; O 86 59 34 39
        fill O 60 59 31 41""",
    "frisbee": """140 35
        fill M0 27Q6 0 70 0Q134 0 140 27Z
        shade R 0 24 140 11 5""",
    "curling_stone": """120 80
        fill/10 M82 26V14Q82 5 72 5H36
        fill R 34 20 54 12 4
        metal R 0 29 120 51 24
        dark R 1 49 118 11 3""",
    "cannon": """170 100
        fill M22 10L162 18V48L22 58C-7 58 -7 10 22 10Z
        shade R 156 13 14 40 4; M6 100L52 44H86L26 100Z
        wheel 72 68 32""",
    "rifle": """220 55
        metal R 90 5 130 9 2; R 208 0 4 6
        metal/3 M80 26Q92 44 102 24
        fill M0 20L54 18L74 8H158V22L84 27L62 34L4 55Z""",
    "wheelbarrow": """180 90
        metal/6 M3 16L148 68; M58 38L50 87
        fill M40 6H178L138 54H68Z
        shade R 36 0 144 10 4
        wheel 146 68 22""",
    "snowmobile": """190 90
        metal/6 M142 58L150 86; M122 87H176Q186 87 188 76; M116 28L104 14H94
        dark R 2 60 108 30 15; R 12 26 76 16 7
        metal O 20 75 8; O 56 75 8; O 92 75 8
        glass M118 26L122 0L146 28Z
        fill M2 40H92L112 24Q166 24 182 54L160 66H2Z""",
    "sailboat": """160 170
        metal/4 M78 2V138
        tint M73 6V122H14Z; M84 18L148 122H84Z
        fill M0 132H160Q146 160 124 170H24Q8 156 0 132Z""",
    "submarine": """230 80
        metal/4 M138 14V2H150
        shade R 110 10 44 26 6; M0 30H10L30 54L10 78H0Z
        fill M10 54Q40 28 90 28H196C241 28 241 80 196 80H90Q40 80 10 54Z
        glass O 110 54 7; O 142 54 7; O 174 54 7""",
    "anvil": """150 90
        fill M0 0H104V6H150Q134 32 96 34Q84 58 112 76H22Q50 58 36 32L0 20Z
        shade R 14 74 106 16 4""",
    "dumbbell": """150 70
        metal R 0 28 150 14 5
        shade R 8 12 14 46 4; R 128 12 14 46 4
        fill R 22 0 22 70 6; R 106 0 22 70 6""",
    "bed": """200 90
        shade R 0 0 12 90 4; R 188 26 12 64 4; R 4 58 192 16
        white R 12 40 176 18 5; R 16 25 42 16 8
        fill R 64 33 124 31 8""",
    "stroller": """120 120
        metal/5 M3 14H14L26 44; M34 104L80 66; M92 104L48 66
        shade M72 42V0Q116 2 118 42Z
        fill M20 40H118Q116 82 70 82Q22 82 20 40Z
        wheel 36 104 16
        wheel 94 104 16""",
}
