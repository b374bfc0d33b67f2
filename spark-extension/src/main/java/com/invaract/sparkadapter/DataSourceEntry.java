package com.invaract.sparkadapter;

import static com.invaract.sparkadapter.observe.Log.LOG;

import com.invaract.sparkadapter.attach.Attachment;
import com.invaract.sparkadapter.attach.LaunchSettings;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.sources.DataSourceRegister;
import scala.Option;

/**
 * Finds a session that has the gate's settings but not their effect. Spark calls every registered
 * source when it looks up a format, which is the only time that it calls this jar from a session
 * with no gate. This is no data source, and is public only for {@code META-INF/services}.
 */
public final class DataSourceEntry implements DataSourceRegister {
  private static final Set<SparkSession> WARNED = Attachment.weakSet();

  @Override
  public String shortName() {
    try {
      Option<SparkSession> active = SparkSession.getActiveSession();
      Option<SparkSession> session = active.isDefined() ? active : SparkSession.getDefaultSession();
      if (session.isDefined()) {
        PySpark3Sessions.attachLate(session.get());
        warnOfLateSettings(session.get());
      }
    } catch (UnsupportedOperationException e) {
      // The session is a Connect client's.
    } catch (ReflectiveOperationException | LinkageError e) {
      Attachment.cannotAttach(e);
    }
    return "invaract";
  }

  private static void warnOfLateSettings(SparkSession session) {
    Map<String, String> read = LaunchSettings.of(session.sparkContext().conf());
    Map<String, String> own =
        LaunchSettings.ofScalaMap(session.sessionState().conf().getAllConfs());
    Set<String> ignored = new TreeSet<>(own.keySet());
    ignored.removeIf(key -> own.get(key).equals(read.get(key)));
    if (!ignored.isEmpty() && WARNED.add(session)) {
      LOG.warn(
          "Invaract ignores what was set after the application had started: {}. Set it at launch.",
          String.join(", ", ignored));
    }
  }
}
