//! Hover on a function of SAP Data Services.

use crate::data_services::Function;

pub(super) fn describe(function: &Function) -> String {
    let Function { name, parameters, meaning, caveat, .. } = function;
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
    fn only_a_quoted_unit_makes_date_diff_a_data_services_function() {
        assert!(hover("date_$0diff(bldat, budat, 'D')").contains("Data Services"));
        assert!(!hover("date_$0diff(bldat, budat, DAY)").contains("Data Services"));
    }
}
