"""Read, normalise, import and split trees and sentences. Knows nothing of phrases or Java."""
