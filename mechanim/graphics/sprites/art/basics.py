"""The art of bodies that have no look of their own, and of the most common loads."""

ART = {
    "weight": """100 100
        label 14 24 72 64
        shade/8 O 50 0 13
        fill M22 10H78Q84 10 85 16L99 93Q100 100 93 100H7Q0 100 1 93L15 16Q16 10 22 10Z
        shade M2.1 87H97.9L99 93Q100 100 93 100H7Q0 100 1 93Z""",
    "crate": """135 100
        seam 67
        fill R 0 0 135 100 6
        shade M13 13H106L13 77Z; M122 87H29L122 23Z""",
    "ball": """100 100
        label 0 0 100 100
        shade O 50 50 50
        fill M85.4 14.6A50 50 0 0 0 14.6 85.4C52 104 104 52 85.4 14.6Z""",
    "rotating_ball": """100 100
        fill O 50 50 50
        shade M50 50V0A50 50 0 0 1 100 50Z; M50 50V100A50 50 0 0 1 0 50Z""",
    "shell": """100 100
        tint O 50 50 47
        fill/9 O 50 50 45.5
        shade O 50 95.5 4.5; O 50 4.5 4.5""",
    "wheel": """100 100
        shade O 50 50 50
        fill O 50 50 44
        shade O 50 84 4.5; O 50 50 8
        tint O 50 50 3.5""",
    "hoop": """100 100
        fill/6 O 50 50 47
        shade/6 M43 96.5Q50 97.5 57 96.5""",
    "pulley": """100 100
        metal O 50 50 50
        dark O 50 50 40
        metal 3*O 50 75 6
        white O 50 50 10""",
    "planet": """100 100
        label 0 0 100 100
        fill O 50 50 50
        shade M85.4 14.6A50 50 0 0 1 14.6 85.4C52 104 104 52 85.4 14.6Z""",
    "star": """100 100
        label 0 0 100 100
        fill O 50 50 50
        tint O 50 50 41""",
    "top": """100 100
        metal/4 M0 50H50
        fill R 45 0 10 100 4""",
    "lift": """88 108
        wash R 2 2 84 104
        metal/3 M34 1L44 -6L54 1
        shade R 0 0 4 108 1; R 84 0 4 108 1
        fill R 0 0 88 7 2; R 0 104.8 88 3.2 1; M70 14L74 20H66Z; M66 23H74L70 29Z""",
    "person": """40 100
        dark/9 M16 55L13 95; M24 55L27 95
        fill R 9 21 22 38 8
        shade/6 M9 27L4 54; M31 27L36 54
        #E8B48C O 20 10 10""",
}
