from knowledge.models.canonical import Clearance, Wording
from knowledge.models.mental_models import Block, Citation, Exclusion, MentalModel, Revision
from knowledge.models.opinions import Outlook
from knowledge.models.questions import Question
from knowledge.models.reviews import Review
from knowledge.models.tree import Dismissal, Excerpt, NameSource, Node

__all__ = [
    "Block",
    "Citation",
    "Clearance",
    "Dismissal",
    "Excerpt",
    "Exclusion",
    "MentalModel",
    "NameSource",
    "Node",
    "Outlook",
    "Question",
    "Review",
    "Revision",
    "Wording",
]
