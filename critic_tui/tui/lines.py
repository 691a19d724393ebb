"""A scrolling widget whose lines go to the screen as they are."""

from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip


class Lines(ScrollView):
    """It can have no border or padding. Textual would copy every line to add those, each frame."""

    def lines_at(self, rows: range) -> list[Strip]:
        """Return what is shown on *rows*, which count from the widget's top."""
        raise NotImplementedError

    def render_lines(self, crop: Region) -> list[Strip]:
        style, (_, background) = self.rich_style, self.background_colors
        strips = [s.crop_extend(crop.x, crop.right, style) for s in self.lines_at(crop.line_range)]
        for line_filter in self.get_line_filters():
            strips = [strip.apply_filter(line_filter, background) for strip in strips]
        return strips
