"""Lengths, areas and scales as a client reads them: metric, or in feet and inches."""

from dataclasses import dataclass
from fractions import Fraction

from pf_cad.hooks import Options
from pf_cad.model import METRES_PER_UNIT, Survey

__all__ = ["FOOT", "Measures"]

INCH = METRES_PER_UNIT["in"]
FOOT = METRES_PER_UNIT["ft"]  # in metres
INCH_PARTS = 8  # to which a length is rounded


@dataclass(frozen=True)
class Measures:
    """The system of units in which an output gives its figures."""

    is_imperial: bool = False

    @classmethod
    def of(cls, survey: Survey, options: Options) -> "Measures":
        """The system that `pf_cad.overlay.MEASURES` names, or else that of the first input."""
        if (wanted := options.get("measures") or "auto") != "auto":
            return cls(wanted == "imperial")
        return cls(
            survey.kind == "room" and any(s.units in ("in", "ft") for s in survey.sources[:1])
        )

    @property
    def area_unit(self) -> str:
        """The symbol of its unit of area."""
        return "ft²" if self.is_imperial else "m²"

    def area(self, square_metres: float) -> float:
        """An area in its unit, rounded as it is shown."""
        return round(square_metres / FOOT**2, 1) if self.is_imperial else round(square_metres, 2)

    def in_words(self, area: float) -> str:
        """An area that is in its unit already, with that unit."""
        return f"{area:.{1 if self.is_imperial else 2}f} {self.area_unit}"

    def length(self, metres: float) -> str:
        """A length as a dimension gives it: whole millimetres, or such as 12'-6 1/2"."""
        if not self.is_imperial:
            return f"{metres * 1000:.0f}"
        feet, inches = divmod(Fraction(round(metres / INCH * INCH_PARTS), INCH_PARTS), 12)
        return f"{feet}'-{int(inches)}" + (f' {inches % 1}"' if inches % 1 else '"')

    def scale(self, ratio: float) -> str:
        """The scale 1:ratio, in words."""
        inches = Fraction(12 / ratio).limit_denominator(64)
        if (
            self.is_imperial
            and inches * Fraction(ratio) == 12
            and inches.denominator.bit_count() == 1
        ):
            return f'{inches}" = 1\'-0"'
        return f"1:{ratio:g}" if ratio >= 1 else f"{1 / ratio:.3g}:1"
