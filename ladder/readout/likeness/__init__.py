"""Find bodies in imperfect frames by drawing and comparing, in any world that has a `Painter`.

Images are float32 [3, H, W], in 8-bit levels. Points are (x, y) in pixels, from the top left corner.
"""
