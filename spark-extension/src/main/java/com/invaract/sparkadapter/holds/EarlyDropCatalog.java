package com.invaract.sparkadapter.holds;

import com.invaract.sparkadapter.compat.CallStack;
import com.invaract.sparkadapter.compat.SparkInternals;
import com.invaract.sparkadapter.compat.SparkVersions;
import com.invaract.sparkadapter.plan.SerializationSpec;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogWithListener;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;

/**
 * Before Spark 4.1, {@code mode("overwrite").saveAsTable} drops the old table before it builds the
 * plan of the write. This wrapper of a session's catalog leaves that drop out, and the core orders
 * it once the write has passed.
 */
public final class EarlyDropCatalog extends ExternalCatalogWithListener {
  /** A gate that only warns lets the drop happen, and still has to know what was there. */
  private static final ThreadLocal<CatalogTable> DROPPED = new ThreadLocal<>();

  private final ExternalCatalog real;
  private final SerializationSpec spec;

  private EarlyDropCatalog(ExternalCatalog real, SerializationSpec spec) {
    super(real);
    this.real = real;
    this.spec = spec;
  }

  /** Returns null unless the last table that this thread's saveAsTable dropped has this name. */
  public static CatalogTable takeDropped(String database, String name) {
    CatalogTable table = DROPPED.get();
    DROPPED.remove();
    return table != null
            && table.database().equalsIgnoreCase(database)
            && table.identifier().table().equalsIgnoreCase(name)
        ? table
        : null;
  }

  @Override
  public void dropTable(String database, String table, boolean ignoreIfNotExists, boolean purge) {
    Optional<String> caller =
        CallStack.frames().stream().filter(frame -> !frame.contains("Catalog.")).findFirst();
    if (caller.filter(spec.earlyDropFrame::equals).isPresent()) {
      if (spec.holdsBack) {
        return;
      }
      DROPPED.set(real.getTable(database, table));
    }
    real.dropTable(database, table, ignoreIfNotExists, purge);
  }

  @Override
  public ExternalCatalog unwrapped() {
    return real instanceof ExternalCatalogWithListener
        ? ((ExternalCatalogWithListener) real).unwrapped()
        : real;
  }

  /** Puts the wrapper into one session. */
  public static final class Installer {
    private final SparkSession session;
    private final SerializationSpec spec;
    private volatile boolean done = !SparkVersions.DROPS_BEFORE_PLANNING;

    public Installer(SparkSession session, SerializationSpec spec) {
      this.session = session;
      this.spec = spec;
    }

    /**
     * Called for every plan, among them the lookup of the old table that precedes the drop. Spark
     * opens its catalog at first use, and opening it for Spark would connect to a metastore that
     * the job may never need.
     */
    public void beforePlan() {
      if (!done) {
        try {
          install();
        } catch (IllegalAccessException e) {
          throw new LinkageError(e.toString(), e);
        }
      }
    }

    private synchronized void install() throws IllegalAccessException {
      SessionCatalog catalog = session.sessionState().catalog();
      ExternalCatalog real =
          (ExternalCatalog) SparkInternals.EXTERNAL_CATALOG.orElseThrow().get(catalog);
      if (real != null && !done) {
        SparkInternals.EXTERNAL_CATALOG
            .orElseThrow()
            .set(catalog, new EarlyDropCatalog(real, spec));
        done = true;
      }
    }
  }
}
