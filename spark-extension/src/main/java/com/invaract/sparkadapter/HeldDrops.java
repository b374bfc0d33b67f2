package com.invaract.sparkadapter;

import com.invaract.verification.ContractViolationException;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogWithListener;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;

/**
 * Before Spark 4.1, {@code mode("overwrite").saveAsTable} drops the old table before it builds the
 * plan of the write. This wrapper of a session's catalog holds that drop back until the plan has
 * passed.
 */
final class HeldDrops extends ExternalCatalogWithListener {
  private static final String SAVE_AS_TABLE = "DataFrameWriter.saveAsTable";
  private static final String CREATE_TABLE = "DataFrameWriter.createTable";

  private static final ThreadLocal<Runnable> HELD = new ThreadLocal<>();

  private final ExternalCatalog real;

  private HeldDrops(ExternalCatalog real) {
    super(real);
    this.real = real;
  }

  /** Performs the held drop, if the write that has just passed is the one that it was made for. */
  static void release() {
    Runnable drop = HELD.get();
    if (drop != null) {
      HELD.remove();
      if (CallStack.frames().contains(CREATE_TABLE)) {
        drop.run();
      }
    }
  }

  static void discard() {
    HELD.remove();
  }

  @Override
  public void dropTable(String database, String table, boolean ignoreIfNotExists, boolean purge) {
    Optional<String> caller =
        CallStack.frames().stream().filter(frame -> !frame.contains("Catalog.")).findFirst();
    if (caller.filter(SAVE_AS_TABLE::equals).isPresent()) {
      HELD.set(() -> real.dropTable(database, table, ignoreIfNotExists, purge));
    } else {
      real.dropTable(database, table, ignoreIfNotExists, purge);
    }
  }

  /** Each saveAsTable starts with this call, which ends a hold left by one that Spark failed. */
  @Override
  public boolean tableExists(String database, String table) {
    if (HELD.get() != null && !CallStack.frames().contains(CREATE_TABLE)) {
      discard();
    }
    return real.tableExists(database, table);
  }

  @Override
  public ExternalCatalog unwrapped() {
    return real instanceof ExternalCatalogWithListener
        ? ((ExternalCatalogWithListener) real).unwrapped()
        : real;
  }

  /** Puts the wrapper into one session. */
  static final class Guard {
    private static final Optional<Field> CATALOG =
        Reflect.field(SessionCatalog.class, "externalCatalog");

    /** Spark versions that have this command drop the table inside it, after the check. */
    private static final boolean NEEDED =
        SessionCatalog.class.getResource(
                "/org/apache/spark/sql/execution/command/SaveAsV1TableCommand.class")
            == null;

    private final SparkSession session;
    private final Optional<Field> field;
    private volatile boolean settled = !NEEDED;

    Guard(SparkSession session) {
      this(session, CATALOG);
    }

    Guard(SparkSession session, Optional<Field> field) {
      this.session = session;
      this.field = field;
    }

    /**
     * Called for every plan, among them the lookup of the old table that precedes the drop. Spark
     * opens its catalog at first use, and opening it for Spark would connect to a metastore that
     * the job may never need.
     */
    void beforePlan() {
      if (!settled) {
        try {
          install();
        } catch (ReflectiveOperationException | RuntimeException e) {
          refuseOverwrite(e);
        }
      }
    }

    private synchronized void install() throws ReflectiveOperationException {
      SessionCatalog catalog = session.sessionState().catalog();
      Field slot = field.orElseThrow(() -> new NoSuchFieldException("externalCatalog"));
      ExternalCatalog real = (ExternalCatalog) slot.get(catalog);
      if (real != null && !(real instanceof HeldDrops)) {
        slot.set(catalog, new HeldDrops(real));
      }
      settled = real != null;
    }

    private static void refuseOverwrite(Exception cause) {
      List<String> stack = CallStack.frames();
      int lookup = stack.lastIndexOf("SparkSession.table");
      if (lookup >= 0 && stack.indexOf(SAVE_AS_TABLE) == lookup + 1) {
        throw ContractViolationException.unverifiable(
            "This Spark drops a table before saveAsTable overwrites it, and Invaract cannot hold"
                + " the drop back until the write is checked ("
                + cause
                + ")",
            "Use INSERT OVERWRITE, or insertInto with mode(\"overwrite\").");
      }
    }
  }
}
