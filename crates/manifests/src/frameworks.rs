//! Names the well-known frameworks and tools among a project's dependencies.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{DependencyKind, Package};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Framework {
    pub name: &'static str,
    /// The locked version, else the declared one, where the dependency is the framework itself.
    pub version: Option<String>,
    /// Whether it tests, checks or builds the project, and is no part of what runs.
    pub is_tool: bool,
}

/// Per ecosystem, frameworks and then tools, as `Name=dependency`. A `*` at the end matches the rest of a name.
const KNOWN: &[(&str, &str, &str)] = &[
    (
        "npm",
        "Next.js=next,Nuxt=nuxt,SvelteKit=@sveltejs/kit,Astro=astro,Remix=@remix-run/react,Gatsby=gatsby,Expo=expo,\
         React Native=react-native,React=react,Vue=vue,Angular=@angular/core,Svelte=svelte,Solid=solid-js,Preact=preact,\
         Lit=lit,Ember=ember-source,Electron=electron,Tauri=@tauri-apps/api,NestJS=@nestjs/core,Express=express,\
         Fastify=fastify,Koa=koa,Hono=hono,tRPC=@trpc/server,GraphQL=graphql,Prisma=@prisma/client,Drizzle=drizzle-orm,\
         TypeORM=typeorm,Sequelize=sequelize,Mongoose=mongoose,Redux=@reduxjs/toolkit,Tailwind CSS=tailwindcss,\
         three.js=three,MCP SDK=@modelcontextprotocol/sdk",
        "Vitest=vitest,Jest=jest,Mocha=mocha,AVA=ava,Jasmine=jasmine-core,QUnit=qunit,Karma=karma,\
         Playwright=@playwright/test,Cypress=cypress,TypeScript=typescript,Vite=vite,webpack=webpack,Rollup=rollup,Rolldown=rolldown,\
         esbuild=esbuild,Turborepo=turbo,Nx=nx,Grunt=grunt,gulp=gulp,Storybook=storybook,ESLint=eslint,\
         Biome=@biomejs/biome,Prettier=prettier",
    ),
    (
        "Cargo",
        "axum=axum,Actix Web=actix-web,Rocket=rocket,warp=warp,tonic=tonic,Tauri=tauri,Bevy=bevy,Leptos=leptos,Yew=yew,\
         Dioxus=dioxus,egui=egui,iced=iced,Ratatui=ratatui,Tokio=tokio,clap=clap,Diesel=diesel,SQLx=sqlx,\
         SeaORM=sea-orm,PyO3=pyo3,wasm-bindgen=wasm-bindgen,MCP SDK=rmcp",
        "Criterion=criterion,proptest=proptest,insta=insta",
    ),
    (
        "Python",
        "Django=django,Django REST framework=djangorestframework,FastAPI=fastapi,Flask=flask,Starlette=starlette,\
         aiohttp=aiohttp,Tornado=tornado,Streamlit=streamlit,Gradio=gradio,Scrapy=scrapy,Celery=celery,\
         Airflow=apache-airflow,SQLAlchemy=sqlalchemy,SQLModel=sqlmodel,Alembic=alembic,Pydantic=pydantic,Click=click,\
         Typer=typer,Qt=pyqt*,Qt=pyside*,PyTorch=torch,TensorFlow=tensorflow,JAX=jax,Transformers=transformers,\
         scikit-learn=scikit-learn,pandas=pandas,NumPy=numpy,LangChain=langchain*,MCP SDK=mcp",
        "pytest=pytest,Hypothesis=hypothesis,Selenium=selenium,mypy=mypy,Pyright=pyright,Ruff=ruff,Black=black,\
         Sphinx=sphinx,MkDocs=mkdocs*",
    ),
    (
        "Go",
        "Gin=github.com/gin-gonic/gin,Echo=github.com/labstack/echo*,Fiber=github.com/gofiber/fiber*,\
         chi=github.com/go-chi/chi*,gRPC=google.golang.org/grpc,Cobra=github.com/spf13/cobra,GORM=gorm.io/gorm,\
         Bubble Tea=github.com/charmbracelet/bubbletea*,tcell=github.com/gdamore/tcell*,\
         controller-runtime=sigs.k8s.io/controller-runtime",
        "Testify=github.com/stretchr/testify,Ginkgo=github.com/onsi/ginkgo*",
    ),
    (
        "Maven Gradle",
        "Spring Boot=org.springframework.boot:spring-boot-starter-parent,Spring Boot=org.springframework.boot*,\
         Spring=org.springframework:*,Quarkus=io.quarkus*,Micronaut=io.micronaut*,Ktor=io.ktor*,Vert.x=io.vertx*,\
         Android=com.android.application,Jetpack Compose=androidx.compose*,Hibernate=org.hibernate*,\
         Kotlin Multiplatform=org.jetbrains.kotlin.multiplatform,Spark=org.apache.spark*",
        "JUnit=junit:junit,JUnit=org.junit*,TestNG=org.testng:testng,Mockito=org.mockito*,Kotest=io.kotest*,\
         kotlin.test=org.jetbrains.kotlin:kotlin-test*,Testcontainers=org.testcontainers*",
    ),
    (
        "NuGet",
        "ASP.NET Core=Microsoft.NET.Sdk.Web,Blazor=Microsoft.AspNetCore.Components*,Aspire=Aspire.*,\
         Entity Framework Core=Microsoft.EntityFrameworkCore*,MAUI=Microsoft.Maui*,Avalonia=Avalonia,MediatR=MediatR",
        "xUnit=xunit*,NUnit=NUnit,MSTest=MSTest*",
    ),
    (
        "Bundler",
        "Rails=rails,Sinatra=sinatra,Hanami=hanami,Jekyll=jekyll,Sidekiq=sidekiq",
        "RSpec=rspec*,Minitest=minitest,Capybara=capybara,RuboCop=rubocop,Standard=standard",
    ),
    (
        "Composer",
        "Laravel=laravel/framework,Symfony=symfony/framework-bundle,Symfony Console=symfony/console,Slim=slim/slim,\
         Drupal=drupal/core*,CakePHP=cakephp/cakephp,Doctrine=doctrine/orm",
        "PHPUnit=phpunit/phpunit,PHPUnit=symfony/phpunit-bridge*,Pest=pestphp/pest,PHPStan=phpstan/phpstan",
    ),
    ("pub", "Flutter=flutter,Riverpod=flutter_riverpod,Bloc=flutter_bloc,Shelf=shelf", "build_runner=build_runner"),
];

/// What `packages` use, in their order.
pub fn frameworks(packages: &[&Package]) -> Vec<Framework> {
    let mut found: Vec<Framework> = Vec::new();
    for package in packages {
        let rows = KNOWN.iter().filter(|row| row.0.split(' ').any(|ecosystem| ecosystem == package.ecosystem));
        let lists = rows.flat_map(|(_, frameworks, tools)| [(frameworks, false), (tools, true)]);
        for (entry, is_tool) in lists.flat_map(|(list, is_tool)| list.split(',').map(move |entry| (entry, is_tool))) {
            let (name, pattern) = entry.split_once('=').expect("an entry is `Name=dependency`");
            // A server that only the tests start is not what the project is built on. An application that is
            // bundled, though, may keep everything among its development dependencies.
            let is_bundled = package.ecosystem == "npm" && package.library.is_none();
            let counts =
                |kind| is_tool || is_bundled || !matches!(kind, DependencyKind::Dev | DependencyKind::Optional);
            let matches = |name: &str| match pattern.strip_suffix('*') {
                Some(start) => name.get(..start.len()).is_some_and(|name| name.eq_ignore_ascii_case(start)),
                None => name.eq_ignore_ascii_case(pattern),
            };
            if let Some(dependency) =
                package.dependencies.iter().find(|it| !it.local && counts(it.kind) && matches(&it.name))
                && packages.iter().all(|own| own.name.as_ref() != Some(&dependency.name))
                && found.iter().all(|framework| framework.name != name)
            {
                let version = dependency.locked.as_ref().unwrap_or(&dependency.declared);
                let is_own =
                    !pattern.ends_with('*') && version.contains(|c: char| c.is_ascii_digit()) && !version.contains('/');
                found.push(Framework { name, version: is_own.then(|| version.clone()), is_tool });
            }
        }
    }
    found
}
