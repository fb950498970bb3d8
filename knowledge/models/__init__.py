from knowledge.models.canonical import Wording
from knowledge.models.mental_models import Block, Citation, MentalModel, Revision
from knowledge.models.reviews import Review
from knowledge.models.tree import Dismissal, Node

__all__ = ["Block", "Citation", "Dismissal", "MentalModel", "Node", "Review", "Revision", "Wording"]
