//! The projects whose branches authors may test from a page.

use opposition_spec::project::RegisteredProject;

use super::{Result, Store, StoreError, events};

impl Store {
    /// `files` are the hashes of the artefacts that it needs.
    pub(crate) async fn put_project(&self, project: &RegisteredProject, files: &[String], who: &str) -> Result<()> {
        let mut transaction = self.begin_numbering().await?;
        let query = sqlx::query_scalar("select unnest(files) from private.projects where name = $1");
        let earlier_files: Vec<String> = query.bind(&project.name).fetch_all(&mut *transaction).await?;
        sqlx::query(
            "insert into private.projects (name, project, files) values ($1, $2, $3)
             on conflict (name) do update set project = $2, files = $3",
        )
        .bind(&project.name)
        .bind(project.to_json())
        .bind(files)
        .execute(&mut *transaction)
        .await?;
        super::deletion::delete_unused_files(&mut transaction, &earlier_files).await?;
        events::record(&mut transaction, None, who, &format!("added project {}", project.name)).await?;
        Ok(transaction.commit().await?)
    }

    pub(crate) async fn remove_project(&self, name: &str, who: &str) -> Result<()> {
        let mut transaction = self.begin_numbering().await?;
        let query = sqlx::query_scalar("delete from private.projects where name = $1 returning files");
        let files: Vec<String> = query.bind(name).fetch_optional(&mut *transaction).await?.ok_or_else(no_project)?;
        super::deletion::delete_unused_files(&mut transaction, &files).await?;
        events::record(&mut transaction, None, who, &format!("removed project {name}")).await?;
        Ok(transaction.commit().await?)
    }

    pub(crate) async fn projects(&self) -> Result<Vec<RegisteredProject>> {
        let texts: Vec<String> =
            sqlx::query_scalar("select project from private.projects order by name").fetch_all(&self.pool).await?;
        let read = |text: &String| {
            RegisteredProject::from_json(text).map_err(|error| StoreError::unreadable("project", error))
        };
        texts.iter().map(read).collect()
    }

    pub(crate) async fn project(&self, name: &str) -> Result<RegisteredProject> {
        self.projects().await?.into_iter().find(|project| project.name == name).ok_or_else(no_project)
    }
}

fn no_project() -> StoreError {
    StoreError::NotFound("there is no such project; `opposition project list` lists them".to_owned())
}
