#include "cudals/features/navigation.h"
#include "cudals/worker/query_table.h"

namespace cudals::worker {

void addNavigationQueries(QueryTable& table) {
  using frontend::Document;
  table.add<model::TargetsQuery>(features::targetsAt);
  table.add<model::OutlineQuery>(
      [](Document& document, const model::OutlineQuery&) { return features::outlineOf(document); });
  table.add<model::IncludeLinksQuery>([](Document& document, const model::IncludeLinksQuery&) {
    return features::includeLinks(document);
  });
  table.add<model::NameClashQuery>(features::findNameClash);
  table.add<model::FileIndexQuery>([](Document& document, const model::FileIndexQuery& query) {
    index::UnitIndex unit;
    unit.files.push_back(features::indexFile(document, query));
    return index::encodeAsText(unit);
  });
  table.add<model::UnitIndexQuery>([](Document& document, const model::UnitIndexQuery& query) {
    return index::encodeAsText(features::indexUnit(document, query));
  });
}

} // namespace cudals::worker
