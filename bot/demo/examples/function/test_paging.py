import unittest

from paging import pages


class Pages(unittest.TestCase):
    def test_even_split(self):
        self.assertEqual(pages([1, 2, 3, 4], 2), [[1, 2], [3, 4]])

    def test_short_last_page(self):
        self.assertEqual(pages([1, 2, 3], 2), [[1, 2], [3]])

    def test_one_to_a_page(self):
        self.assertEqual(pages([1], 1), [[1]])
