"""Recognising rooms.

`detect` looks first among closed `outlines`, and then between wall `lines`. For that, `gaps`
bridges the doorways and `faces` polygonises the result. All gather what they find in `findings`.
"""
