"""Stacking the storeys of a building. docs/storeys.md gives the method.

order          which storey is above which, their heights and their titles
floor          what registration compares of a storey
registration   the ways in which one storey may lie on another
building       all the storeys of an arrangement, with their doubts and questions
drawing        setting them out side by side
"""
