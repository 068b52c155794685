"""Runs migrations on the connection that `store.migrations` passes in.

The store's history names tables and columns, so every rename that a migration makes is repeated there.
"""

import sqlalchemy as sa
from alembic import context
from alembic.operations import Operations, ops, toimpl


@Operations.implementation_for(ops.AlterColumnOp, replace=True)
def alter_column(operations: Operations, operation: ops.AlterColumnOp) -> None:
    toimpl.alter_column(operations, operation)
    if operation.modify_name:
        names = {"table": operation.table_name, "old": operation.column_name, "new": operation.modify_name}
        # A quotation mark within a JSON text is escaped, so only a key can match.
        _execute(
            """UPDATE change SET "old" = replace("old", '"' || :old || '":', '"' || :new || '":') """
            "WHERE table_name = :table",
            names,
        )
        _execute(
            "UPDATE supply SET column_name = :new WHERE table_name = :table AND column_name = :old", names
        )


@Operations.implementation_for(ops.RenameTableOp, replace=True)
def rename_table(operations: Operations, operation: ops.RenameTableOp) -> None:
    toimpl.rename_table(operations, operation)
    naming = {"change": "table_name", "supply": "table_name", "span": "table_name", "counter": "name"}
    for table, column in naming.items():
        names = {"old": operation.table_name, "new": operation.new_table_name}
        _execute(f"UPDATE {table} SET {column} = :new WHERE {column} = :old", names)


def _execute(statement: str, names: dict[str, str]) -> None:
    context.config.attributes["connection"].execute(sa.text(statement), names)


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=context.config.attributes["metadata"],
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()
