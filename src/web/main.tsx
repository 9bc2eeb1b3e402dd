import { render } from "preact";
import { Console } from "./console/console.tsx";
import { TopBar } from "./kit/top-bar.tsx";
import { Workbench } from "./workbench/workbench.tsx";

const StaticWorkbench = () => (
  <>
    <TopBar />
    <Workbench />
  </>
);

render(document.body.dataset.page === "console" ? <Console /> : <StaticWorkbench />, document.body);
