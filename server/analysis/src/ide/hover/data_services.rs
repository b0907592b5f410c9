//! Hover on a function or variable of SAP Data Services.

use cortex_model::path::FilePath;
use cortex_model::text::TextSize;
use cortex_model::workspace::Snapshot;

use crate::data_services::{self, DataServicesFunction};
use crate::ide::Hover;

pub(super) fn on_variable(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Hover> {
    snapshot.definition(path)?.sql_positions(snapshot, offset).find_map(|(view, at)| {
        let variable = data_services::variables(view.tree).find(|variable| variable.contains_inclusive(at))?;
        let (name, setting) = (&view.sql()[variable], data_services::setting_for(&view.sql()[variable]));
        let markdown = format!(
            "**`{name}`** in SAP Data Services\n\nA value that the job sets. Give the table's entry in the table \
             settings a key `{setting}`, and write one of:\n\n```sql\n${{tableConfig.{setting}}}\n\
             '${{tableConfig.{setting}}}'\nDATE '${{tableConfig.{setting}}}'\n```\n\n\
             The time of the last load needs no variable: `incremental.getFilter` reads it from the table."
        );
        Some(Hover { range: view.source(variable), markdown })
    })
}

pub(super) fn describe(function: &DataServicesFunction) -> String {
    let DataServicesFunction { name, parameters, meaning, caveat, .. } = function;
    let caveat = caveat.map(|caveat| format!("\n\n{caveat}")).unwrap_or_default();
    format!(
        "**`{name}({})`** in SAP Data Services\n\n{meaning}\n\nIn BigQuery:\n\n```sql\n{}\n```{caveat}",
        parameters.join(", "),
        function.general_form()
    )
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::Fixture;

    fn hover(call: &str) -> String {
        let fixture = Fixture::new(&format!("SELECT {call} AS day FROM ${{source('bkpf')}}"));
        let (path, offset) = fixture.cursor();
        crate::ide::hover(&fixture.snapshot, path, offset).unwrap().markdown
    }

    #[test]
    fn shows_the_bigquery_form_and_what_is_unconfirmed() {
        expect![[r#"
            **`julian(date)`** in SAP Data Services

            SAP's running day number, which is 729436 for 19 April 1997. It is not the astronomical one.

            In BigQuery:

            ```sql
            UNIX_DATE(date) + 719466
            ```

            The offset rests on SAP's one documented example and is otherwise unconfirmed, so compare one stored value. Differences between two values are safe."#]].assert_eq(&hover("jul$0ian(budat)"));
    }

    #[test]
    fn a_variable_and_a_lookup_show_their_patterns() {
        assert!(hover("$G_START$0_DATE").contains("DATE '${tableConfig.startDate}'"));
        assert!(hover("lookup$0_ext([t001], [butxt], [NULL], [bukrs, '=', bukrs])").contains("SELECT MAX(t.result)"));
    }

    #[test]
    fn only_a_quoted_unit_makes_date_diff_a_data_services_function() {
        assert!(hover("date_$0diff(bldat, budat, 'D')").contains("Data Services"));
        assert!(!hover("date_$0diff(bldat, budat, DAY)").contains("Data Services"));
    }
}
