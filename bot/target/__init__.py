"""What a run may change: selection, sections, protection and edits."""
