from datetime import date, timedelta
from typing import Literal

from tools import sample_db


def main(days: int = 30, product: Literal["Tea", "Rice", "Soap", "Honey"] | None = None) -> None:
    """Revenue by product over the past days."""
    rows = sample_db.query(
        "SELECT product, sum(total) AS revenue FROM orders "
        "WHERE placed > :since AND (:product IS NULL OR product = :product) "
        "GROUP BY product ORDER BY revenue DESC",
        {"since": str(date.today() - timedelta(days)), "product": product},
    )
    print(f"Revenue in the past {days} days:\n")
    for row in rows:
        print(f"- {row['product']}: ${row['revenue']:,.2f}")
