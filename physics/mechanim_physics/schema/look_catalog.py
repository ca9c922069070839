"""The catalog of looks: the proportions, anchors, views and synonyms of each. It holds no art."""

from enum import Enum, auto
from typing import NamedTuple


class LookShape(Enum):
    """The body shape that a look is designed for."""

    BOX = auto()
    DISC = auto()
    ROD = auto()


class Heading(Enum):
    """How a sprite is oriented by its body's motion."""

    FIXED = auto()
    MIRRORED = auto()  # it faces left or right
    ALIGNED = auto()  # in flight, its nose points along the velocity
    AXIAL = auto()  # the same, but never mirrored; its nose points along any thrust, or up in vertical flight


class Look(NamedTuple):
    """One entry of the catalog. An anchor is x + iy in the box from −1 − i to 1 + i, facing right."""

    half_width: float = 1.0  # in display units
    half_height: float = 1.0
    synonyms: str = ""  # separated by spaces
    shape: LookShape = LookShape.BOX
    heading: Heading = Heading.FIXED
    top_view: str = ""  # the key in `TOP_VIEW_ASPECTS`, if the view from above differs
    is_airborne: bool = False
    is_projectile: bool = False  # whether it has no lift, even if it `is_airborne`
    is_ballistic: bool = False  # whether it falls freely after stages that boost it upward
    is_stretchable: bool = False  # whether it suits a box of any proportions
    loaded_sprite: str = ""  # the sprite that replaces it when it carries a load
    cutaway_sprite: str = ""  # the sprite that replaces it when a body hangs inside it
    has_flame: bool = True  # whether a thrust on it is drawn with an exhaust flame
    has_landing_gear: bool = False  # whether a variant with wheels replaces it on a surface
    has_hanging_pose: bool = False  # whether a variant that grips a rope replaces it when it hangs
    is_suspended: bool = False  # whether it hangs below a rod that it is fixed to
    bed: complex = 1j  # where a load stands
    hook: complex = 1j


_VEHICLE = Look(heading=Heading.MIRRORED, top_view="car")
_ROAD_VEHICLE = _VEHICLE._replace(cutaway_sprite="cutaway_van")
_RAIL_VEHICLE = _VEHICLE._replace(cutaway_sprite="cutaway_boxcar")
_VESSEL = Look(heading=Heading.MIRRORED, top_view="boat", has_flame=False)
_AIRCRAFT = Look(heading=Heading.ALIGNED, is_airborne=True)
_SPACECRAFT = Look(heading=Heading.AXIAL, is_airborne=True)
_PROJECTILE = _AIRCRAFT._replace(is_projectile=True, is_ballistic=True)
_HOVERING = Look(is_airborne=True)
_FACING = Look(heading=Heading.MIRRORED)
_STRETCHABLE = Look(is_stretchable=True)


def _derive_look(base: Look, half_width: float, half_height: float, synonyms: str = "") -> Look:
    return base._replace(half_width=half_width, half_height=half_height, synonyms=synonyms)


def _make_disc_look(synonyms: str = "") -> Look:
    return Look(0.85, 0.85, synonyms, LookShape.DISC)


def _make_ball_look(synonyms: str = "") -> Look:
    return _make_disc_look(synonyms)._replace(is_ballistic=True)


def _make_rod_look(synonyms: str = "") -> Look:
    return Look(2.6, 0.26, synonyms, LookShape.ROD, is_stretchable=True)


DEFAULT_LOOK = Look(1.35, 1.0, is_stretchable=True)
LOOKS = {
    "person": _derive_look(
        _FACING,
        0.65,
        1.6,
        "people man men woman women child children kid girl boy adult skier skater walker runner climber "
        "jumper diver skydiver astronaut student worker passenger rider athlete sprinter jogger hiker "
        "swimmer gymnast acrobat player painter firefighter dancer snowboarder skateboarder pedestrian "
        "father mother teacher physicist hunter sailor fisherman performer stuntman tarzan "
        "jane surfer waterskier goalie linebacker fullback halfback quarterback tackler pitcher catcher "
        "archer thrower vaulter mountaineer daredevil clown cowboy cosmonaut pilot driver lady baby toddler "
        "son daughter brother sister friend shopper mover carpenter ballerina alice bungee_jumper",
    ),
    # Land vehicles
    "car": _derive_look(
        _ROAD_VEHICLE, 2.1, 0.85, "auto automobile sedan taxi suv jeep police cruiser vehicle"
    ),
    "race_car": _derive_look(_VEHICLE, 2.4, 0.7, "racer dragster sports_car kart go_kart"),
    "truck": _derive_look(_ROAD_VEHICLE, 2.5, 1.15, "lorry pickup semi flatbed")._replace(
        top_view="truck", loaded_sprite="loaded_truck"
    ),
    "van": _derive_look(_ROAD_VEHICLE, 2.5, 1.15, "minivan ambulance")._replace(loaded_sprite="loaded_truck"),
    "bus": _derive_look(_ROAD_VEHICLE, 2.9, 1.1, "coach")._replace(top_view="bus"),
    "train": _derive_look(_RAIL_VEHICLE, 2.4, 1.2, "locomotive engine subway metro tram streetcar")._replace(
        top_view="bus"
    ),
    "boxcar": _derive_look(
        _RAIL_VEHICLE, 2.3, 1.1, "railcar freight_car railroad_car train_car carriage caboose"
    )._replace(top_view="bus"),
    "trailer": _derive_look(_RAIL_VEHICLE, 1.9, 0.95, "caravan camper")._replace(top_view="bus"),
    "tractor": _derive_look(_VEHICLE, 1.6, 1.2, "bulldozer forklift"),
    "snowmobile": _derive_look(_VEHICLE, 1.9, 0.9)._replace(top_view="sled"),
    "wheelbarrow": _derive_look(_FACING, 1.8, 0.9),
    "cannon": Look(1.7, 1.0, "howitzer"),
    "bicycle": _derive_look(_FACING, 1.5, 1.5, "bike cyclist bicyclist biker"),
    "motorcycle": _derive_look(_FACING, 1.7, 1.3, "motorbike motorcyclist scooter moped"),
    "cart": _derive_look(_VEHICLE, 1.6, 1.0, "trolley flatcar dolly handcart")._replace(
        heading=Heading.FIXED, is_stretchable=True
    ),
    "glider": _derive_look(_STRETCHABLE, 1.7, 0.8),
    "roller_coaster": _derive_look(_VEHICLE, 1.5, 0.95, "coaster coaster_car roller_coaster_car"),
    "shopping_cart": _derive_look(_FACING, 1.4, 1.3, "grocery_cart"),
    "wagon": _derive_look(_FACING, 1.7, 0.8)._replace(is_stretchable=True),
    "sled": _derive_look(_VEHICLE, 1.8, 0.65, "sledge sleigh toboggan bobsled luge")._replace(
        top_view="sled"
    ),
    "skateboard": _derive_look(_STRETCHABLE, 1.6, 0.35),
    "lawn_mower": _derive_look(_FACING, 1.6, 1.2, "mower"),
    "lift": Look(2.2, 2.7, "elevator", is_stretchable=True, cutaway_sprite="lift", bed=-0.94j, hook=1.12j),
    # Aircraft, spacecraft and boats
    "plane": _derive_look(_AIRCRAFT, 2.3, 0.8, "airplane aeroplane aircraft airliner")._replace(
        top_view="plane", has_landing_gear=True
    ),
    "jet": _derive_look(_AIRCRAFT, 2.3, 0.75, "fighter")._replace(top_view="jet", has_landing_gear=True),
    "helicopter": _derive_look(_HOVERING, 2.2, 1.05, "chopper")._replace(
        heading=Heading.MIRRORED, top_view="helicopter", has_flame=False
    ),
    "drone": _derive_look(_HOVERING, 1.7, 0.7, "quadcopter")._replace(has_flame=False),
    "balloon": _derive_look(_HOVERING, 1.3, 1.8),
    "parachute": _derive_look(_HOVERING, 1.5, 1.8, "parachutist paratrooper"),
    "rocket": _derive_look(_SPACECRAFT, 1.7, 0.6, "booster missile firework skyrocket rocket_ship")._replace(
        is_ballistic=True
    ),
    "satellite": _derive_look(_HOVERING, 1.1, 0.45, "probe station iss telescope orbiter"),
    "spaceship": _derive_look(_SPACECRAFT, 1.6, 0.8, "spacecraft shuttle starship"),
    "lander": _derive_look(_HOVERING, 1.2, 1.0, "capsule"),
    "boat": _derive_look(_VESSEL, 2.2, 0.8, "motorboat speedboat ferry tug tugboat yacht")._replace(
        loaded_sprite="loaded_boat"
    ),
    "canoe": _derive_look(_VESSEL, 2.4, 0.45, "kayak rowboat dinghy skiff")._replace(top_view="canoe"),
    "sailboat": _derive_look(_VESSEL, 1.6, 1.7, "iceboat")._replace(loaded_sprite="loaded_boat"),
    "submarine": _derive_look(_HOVERING, 2.3, 0.8, "torpedo")._replace(
        heading=Heading.MIRRORED, has_flame=False
    ),
    "raft": _derive_look(_STRETCHABLE, 2.0, 0.4, "barge"),
    "ship": _derive_look(_VESSEL, 2.8, 1.15, "tanker liner freighter")._replace(loaded_sprite="loaded_boat"),
    # Projectiles
    "ball": Look(
        0.85,
        0.85,
        "sphere bob projectile marble bead cannonball snowball pinball bearing clay putty "
        "blob orange grapefruit coconut melon watermelon hailstone raindrop droplet electron proton neutron "
        "shell shot bomb grenade",
        is_ballistic=True,
    ),
    "volleyball": _make_ball_look("beach_ball"),
    "frisbee": Look(1.4, 0.35, "discus"),
    "curling_stone": Look(1.2, 0.8),
    "football": _derive_look(_PROJECTILE, 1.1, 0.68, "rugby_ball"),
    "puck": Look(1.1, 0.45, top_view="puck"),
    "arrow": _derive_look(_PROJECTILE, 1.4, 0.21, "javelin spear"),
    "dart": _derive_look(_PROJECTILE, 1.2, 0.33),
    "bullet": _derive_look(_PROJECTILE, 0.5, 0.2, "pellet slug"),
    "baseball": _make_ball_look("softball"),
    "basketball": _make_ball_look(),
    "soccer_ball": _make_ball_look("soccer"),
    "tennis_ball": _make_ball_look("tennis"),
    "golf_ball": _make_ball_look("golf"),
    "bowling_ball": _make_ball_look("bowling"),
    "billiard_ball": _make_ball_look("billiard pool_ball eight_ball"),
    "stone": _make_ball_look("rock boulder pebble"),
    "apple": _make_disc_look(),
    "coin": _make_disc_look("penny dime nickel quarter"),
    # Household objects and animals
    "crate": _derive_look(_STRETCHABLE, 1.35, 1.0, "box"),
    "weight": Look(1.0, 1.0, "counterweight", hook=1.3j),
    "package": _derive_look(_STRETCHABLE, 1.2, 1.0, "parcel carton supplies cargo"),
    "book": _derive_look(_STRETCHABLE, 1.5, 0.5, "textbook"),
    "tray": _derive_look(_STRETCHABLE, 1.9, 0.3, "plate dish pan"),
    "suitcase": Look(1.3, 1.1, "luggage briefcase trunk toolbox"),
    "barrel": Look(0.95, 1.2, "keg cask"),
    "bucket": Look(1.1, 1.0, "pail", hook=0.95j, is_suspended=True),
    "chair": Look(0.85, 1.4),
    "table": _derive_look(_STRETCHABLE, 1.9, 1.0, "desk bench"),
    "sofa": Look(2.1, 1.0, "couch"),
    "piano": Look(1.5, 1.3),
    "refrigerator": _derive_look(_STRETCHABLE, 0.9, 1.6, "fridge freezer"),
    "cabinet": _derive_look(_STRETCHABLE, 1.0, 1.4, "dresser cupboard wardrobe bookcase chest"),
    "sign": _derive_look(_STRETCHABLE, 1.5, 0.95)._replace(is_suspended=True),
    "picture": Look(1.35, 1.05, "painting", is_suspended=True),
    "lamp": Look(1.1, 1.0, "chandelier lantern", is_suspended=True),
    "traffic_light": Look(0.7, 1.5, "stoplight traffic_signal", is_suspended=True),
    "scale": _derive_look(_STRETCHABLE, 1.0, 0.3),
    "cup": Look(0.95, 0.8, "mug"),
    "sack": Look(1.35, 1.0, "bag sandbag backpack beanbag groceries"),
    "brick": _derive_look(_STRETCHABLE, 1.5, 0.75),
    "ice_cube": _derive_look(_STRETCHABLE, 1.0, 1.0, "ice_block block_of_ice"),
    "log": _derive_look(_STRETCHABLE, 2.0, 0.55),
    "bottle": Look(0.5, 1.3),
    "can": Look(0.7, 1.0, "tin jar canister"),
    "egg": Look(0.75, 1.0),
    "pumpkin": Look(1.2, 1.0),
    "flowerpot": Look(0.85, 1.15, "pot plant"),
    "hammer": Look(1.5, 0.75, "mallet"),
    "wrench": Look(1.6, 0.55, "spanner tool"),
    "key": Look(1.3, 0.6),
    "phone": Look(0.6, 1.1, "cellphone smartphone"),
    "television": Look(1.4, 1.0, "tv monitor computer"),
    "safe": _derive_look(_STRETCHABLE, 1.1, 1.2),
    "anvil": Look(1.5, 0.9),
    "dumbbell": Look(1.5, 0.7, "barbell"),
    "bed": Look(2.0, 0.9, "mattress"),
    "stroller": _derive_look(_FACING, 1.2, 1.2, "pram buggy"),
    "rifle": Look(2.2, 0.55, "gun"),
    "cat": _derive_look(_FACING, 1.6, 0.85, "kitten cheetah leopard cougar puma jaguar lion tiger"),
    "cow": _derive_look(_FACING, 1.7, 1.1, "bull ox calf"),
    "kangaroo": _derive_look(_FACING, 1.4, 1.2),
    "squirrel": _derive_look(_FACING, 1.1, 1.0, "chipmunk"),
    "spider": Look(1.0, 1.0),
    "bear": _derive_look(_FACING, 1.6, 1.0),
    "elephant": _derive_look(_FACING, 1.7, 1.25),
    "frog": _derive_look(_FACING, 1.1, 0.75, "toad"),
    "penguin": _derive_look(_FACING, 0.7, 1.1),
    "dolphin": _derive_look(_AIRCRAFT, 1.8, 0.7, "porpoise whale shark"),
    "monkey": _derive_look(_FACING, 1.35, 1.0, "ape chimp chimpanzee")._replace(
        has_hanging_pose=True, hook=1.3j
    ),
    "dog": _derive_look(_FACING, 1.45, 1.05, "puppy wolf fox coyote greyhound"),
    "horse": _derive_look(_FACING, 1.7, 1.45, "pony donkey mule zebra deer antelope gazelle"),
    "bird": _derive_look(
        _HOVERING, 1.3, 0.9, "eagle hawk falcon gull seagull goose duck pigeon crow owl pelican"
    )._replace(heading=Heading.MIRRORED),
    "fish": _derive_look(_HOVERING, 1.4, 0.75, "salmon trout")._replace(heading=Heading.MIRRORED),
    # Celestial bodies
    "comet": _make_disc_look(),
    "asteroid": _make_disc_look("meteor meteorite meteoroid"),
    "earth": _make_disc_look(),
    "moon": _make_disc_look(),
    "sun": _make_disc_look(),
    # Wheels
    "tire": _make_disc_look("tyre"),
    "fan": _make_disc_look("propeller rotor"),
    "wind_turbine": _make_disc_look("turbine windmill"),
    "merry_go_round": _make_disc_look("roundabout carousel"),
    "grindstone": _make_disc_look("millstone grinder grinding_wheel potters_wheel"),
    "flywheel": _make_disc_look(),
    "record": _make_disc_look("turntable lp cd dvd"),
    "yo_yo": _make_disc_look(),
    "gear": _make_disc_look("cog sprocket pinion"),
    # Rods
    "ladder": _make_rod_look(),
    "plank": _make_rod_look("board shelf scaffold"),
    "beam": _make_rod_look("girder boom strut"),
    "door": _make_rod_look("gate trapdoor"),
    "bat": _make_rod_look(),
    "seesaw": _make_rod_look("teeter_totter"),
    "meter_stick": _make_rod_look("metre_stick ruler yardstick"),
}
# Height ÷ width of each view from above.
TOP_VIEW_ASPECTS = {
    "car": 0.45,
    "truck": 0.4,
    "bus": 0.32,
    "sled": 0.45,
    "boat": 0.42,
    "canoe": 0.28,
    "plane": 0.95,
    "jet": 0.7,
    "helicopter": 0.75,
    "puck": 1.0,
}
