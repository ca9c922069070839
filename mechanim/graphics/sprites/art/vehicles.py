"""The art of land vehicles."""

ART = {
    "car": """200 81
        fill M8 67Q0 67 0 59V42Q0 33 10 31L26 28Q40 4 58 1Q86 -1 108 1Q124 4 146 28L184 35Q200 39 200 52V60
            Q200 67 192 67Z
        shade M0 56H200V60Q200 67 192 67H8Q0 67 0 59Z; R 88 36 13 4 2
        glass M39 29Q48 11 61 9H80V29Z; M87 9H106Q117 11 133 29H87Z; R 187 41 12 7 3
        wheel 42 63 18
        wheel 156 63 18""",
    "race_car": """200 58
        dark R 8 6 6 26; R 168 46 32 6 3
        white O 92 13 12
        dark M92 7H102Q105 11 104 15H92Z
        fill M10 48V28L58 8Q66 5 72 7L78 22H112L122 18L190 36Q198 39 197 46L190 48Z; R 0 0 32 9 3
        shade M58 33H122Q130 40 124 48H58Z
        wheel 36 39 19
        wheel 152 42 16""",
    "truck": """200 92
        seam 80
        dark R 4 64 192 12 3
        fill R 0 0 136 66 5
        shade M0 55H136V66H0Z
            ; M142 76V22Q142 16 148 16H172Q178 16 181 22L193 44Q200 47 200 55V72Q200 76 196 76Z
        glass M153 24H173L184 45H153Z; R 192 55 8 7 2
        wheel 34 76 16
        wheel 168 76 16""",
    "loaded_truck": """104 48
        seam 70
        dark R 4 16 140 18 3
        fill R 0 0 104 21 2; M106 36V-22Q106 -30 114 -30H134Q141 -30 144 -24L154 -2Q163 1 163 10V31
            Q163 36 158 36Z
        shade R 0 15 104 6 2; R 106 26 57 10 4
        glass M114 -22H136L145 -1H114Z; R 155 9 8 7 2
        wheel 28 33 15
        wheel 135 33 15""",
    "cutaway_van": """160 100
        seam 80
        wash M2 3H134L158 44V82H2Z
        fill M4 0H136L160 42V88H0V4Q0 0 4 0ZM4 5V80H156V44L133 5Z
        glass M137 8L156 41H152L134 10Z
        wheel 30 90 10
        wheel 130 90 10""",
    "cutaway_boxcar": """160 100
        seam 80
        wash R 2 3 156 79
        shade R 0 0 4 86; R 156 0 4 86
        fill R -2 0 164 5 2; R 0 80 160 7 1
        wheel 18 93 7
        wheel 34 93 7
        wheel 126 93 7
        wheel 142 93 7""",
    "van": """200 100
        seam 80
        fill M0 10Q0 0 10 0H140Q150 0 156 8L178 42Q200 47 200 62V78Q200 85 193 85H7Q0 85 0 78Z
        shade M0 71H200V78Q200 85 193 85H7Q0 85 0 78Z; R 122 50 14 4 2
        glass M122 12H146L165 42H122Z; R 14 12 46 30 4; R 68 12 46 30 4; R 189 55 10 8 3
        wheel 40 82 18
        wheel 158 82 18""",
    "bus": """240 91
        fill M0 10Q0 0 10 0H222Q234 0 236 12L240 44V72Q240 78 234 78H6Q0 78 0 72Z
        shade R 0 48 240 7; M0 68H240V72Q240 78 234 78H6Q0 78 0 72Z
        glass R 10 12 30 27 3; R 46 12 30 27 3; R 82 12 30 27 3; R 118 12 30 27 3; R 154 12 30 27 3
        glass M194 12H227L232 42H194Z; R 231 58 8 7 2
        wheel 48 75 16
        wheel 186 75 16""",
    "train": """200 100
        dark M52 18L70 7L56 3H62L78 7L60 18Z; R 44 0 34 4 2; R 8 78 176 10 3
        fill M0 24Q0 16 8 16H150Q172 16 184 40L198 68Q202 82 188 82H0Z
        shade M0 62H195L198 68H0Z; R 72 26 28 56 2
        glass R 9 29 24 22 3; R 39 29 24 22 3; R 76 30 9 22 2; R 87 30 9 22 2; R 109 29 28 22 3
        glass M147 29H166Q174 34 181 51H147Z
        wheel 26 89 11
        wheel 52 89 11
        wheel 138 89 11
        wheel 164 89 11""",
    "boxcar": """200 96
        seam 62
        dark R 0 70 200 8 3
        fill R 6 4 188 68 3
        shade R 2 0 196 9 4; R 74 16 52 52 2; R 22 14 4 54; R 46 14 4 54; R 150 14 4 54; R 174 14 4 54
        fill/4 M79 21L121 63; M121 21L79 63
        wheel 24 84 12
        wheel 50 84 12
        wheel 150 84 12
        wheel 176 84 12""",
    "trailer": """180 90
        dark R 0 66 180 7 3
        fill M4 30Q4 0 34 0H126Q160 0 160 38V66Q160 74 152 74H12Q4 74 4 66Z
        shade R 4 46 156 9; R 108 16 28 58 4
        glass R 24 15 62 24 6; R 114 22 16 16 3
        wheel 66 73 17""",
    "tractor": """160 120
        dark R 118 20 7 34 2
        fill M16 70V6H72L82 48H146Q156 48 156 58V88H60Z
        shade R 8 0 72 9 4; R 134 56 22 5; R 134 66 22 5
        glass M25 16H65L72 48H25Z
        wheel 38 82 38
        wheel 134 97 23""",
    "bicycle": """100 100
        metal/3.5 O 20 80 18; O 80 80 18
        shade/3.5 M20 80L38 54H71L46 80Z; M36 48L46 80; M80 80L68 45H75
        dark/8 M37 44L55 58L47 78
        fill/13 M38 41L54 23
        shade/5.5 M55 24L62 38L74 44
        #E8B48C O 64 11 9
        fill M53 11A10.5 10.5 0 0 1 75 8Z""",
    "motorcycle": """130 100
        metal/5 M108 79L92 38H84; M22 79L56 74
        dark R 48 62 34 19 6; R 20 48 44 8 4
        fill M6 54H58Q66 42 84 44Q100 38 106 54L86 66H40Z
        shade/14 M48 45L62 24
        dark/9 M48 49L70 57L62 74
        shade/6 M63 25L74 37L87 38
        fill O 70 11 11
        glass M71 6H80Q82 11 80 15H71Z
        wheel 22 79 21
        wheel 108 79 21""",
    "cart": """160 100
        seam 80
        label 8 4 144 54
        fill R 0 0 160 76 8
        shade M0 62H160V68Q160 76 152 76H8Q0 76 0 68Z
        wheel 34 81 19
        wheel 126 81 19""",
    "glider": """170 80
        seam 30
        metal/4 O 10 40 8 13; O 160 40 8 13
        metal R 83 0 4 22
        tint R 58 0 54 13 1
        fill R 16 22 138 38 4
        shade M16 56H154L162 80H8Z""",
    "roller_coaster": """150 95
        #E8B48C O 62 13 13
        shade R 48 26 28 26 10
        fill M8 78Q0 78 0 70V24Q0 16 8 16H20Q27 16 29 24L34 44H90L100 30Q150 34 150 66Q150 78 140 78Z
        shade M0 58H149Q154 78 140 78H8Q0 78 0 70Z
        wheel 32 81 14
        wheel 116 81 14""",
    "shopping_cart": """140 130
        metal/6 M4 4H20L44 86L36 102H122
        fill M23 18H134Q141 18 139 25L126 72Q125 77 119 77L41 82Z
        shade/3.5 M54 22L60 77; M82 22V75; M110 22L105 74; M32 39H131; M38 59H126
        wheel 46 118 12
        wheel 112 118 12""",
    "wagon": """170 80
        seam 85
        metal/5 M156 46L190 14H200
        fill M3 4H167L160 44Q159 50 153 50H17Q11 50 10 44Z
        shade R 0 0 170 11 5
        wheel 36 58 22
        wheel 134 58 22""",
    "sled": """180 65
        seam 80
        metal/7 M36 40L30 60; M122 40L128 60
        shade/8 M4 61H142Q176 61 176 32Q176 8 158 6
        fill R 0 22 178 21 7; M0 30V6Q0 0 6 0H12Q18 0 20 6L26 30Z""",
    "skateboard": """160 35
        seam 80
        metal R 28 8 12 12; R 120 8 12 12
        fill/9 M4 -1Q10 4.5 24 4.5H136Q150 4.5 156 -1
        wheel 34 24 11
        wheel 126 24 11""",
    "lawn_mower": """160 120
        metal/6 M58 82L16 6H3
        shade M14 62L52 70V100H22Q14 100 13 92Z
        dark R 82 52 46 28 7; R 94 44 22 10 3
        fill M46 106V84Q46 74 56 74H134Q160 78 160 100V106Z
        wheel 62 103 17
        wheel 138 105 15""",
    "car_from_above": """200 90
        dark R 26 0 34 90 5; R 136 0 34 90 5
        fill M18 4H160Q200 6 200 45Q200 84 160 86H18Q0 84 0 45Q0 6 18 4Z
        shade R 52 16 68 58 8
        glass M120 18L144 11Q158 45 144 79L120 72Q126 45 120 18Z
            ; M50 19L32 14Q22 45 32 76L50 71Q46 45 50 19Z""",
    "truck_from_above": """200 80
        shade R 130 5 70 70 14
        fill R 0 0 138 80 5
        glass M170 14L185 11Q193 40 185 69L170 66Z
        shade/3 M28 8V72; M55 8V72; M82 8V72; M109 8V72""",
    "bus_from_above": """200 64
        fill R 0 0 200 64 11
        shade R 24 16 36 32 5; R 78 16 36 32 5; R 132 16 24 32 5
        glass M176 9L190 7Q197 32 190 57L176 55Z""",
    "sled_from_above": """200 90
        shade/10 M5 10H160Q195 10 195 45Q195 80 160 80H5
        fill R 14 12 146 20 4; R 14 35 156 20 4; R 14 58 146 20 4""",
}
