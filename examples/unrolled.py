"""Trains an unrolled network: three steps of gradient descent, each followed by a small learnt correction."""

import torch

import conifer
from conifer.torch import backproject, project


class Unrolled(torch.nn.Module):
    def __init__(self, projector: conifer.Projector) -> None:
        super().__init__()
        self.projector = projector
        self.norm = float(projector.adjoint(projector.forward(torch.ones(projector.volume_shape))).max())
        self.stages = torch.nn.ModuleList(
            torch.nn.Sequential(
                torch.nn.Conv3d(2, 8, 3, padding=1), torch.nn.ReLU(), torch.nn.Conv3d(8, 1, 3, padding=1)
            )
            for _ in range(3)
        )

    def forward(self, scans: torch.Tensor) -> torch.Tensor:
        """From [batch, 1, view, row, column] to [batch, 1, page, row, column]."""
        x = backproject(self.projector, scans) / self.norm
        for stage in self.stages:
            descent = backproject(self.projector, scans - project(self.projector, x)) / self.norm
            x = x + descent + 0.3 * stage(torch.cat([x, 5 * descent], 1))
        return x


def main() -> tuple[float, float]:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    projector = conifer.Projector(
        detector=(20, 8), views=9, source_axis=60, source_detector=120, pixel=2, size=(16, 16, 4), voxel=1
    )
    network = Unrolled(projector).to(device)
    optimiser = torch.optim.Adam(network.parameters(), 0.01)

    def blocks(count: int) -> torch.Tensor:
        return (
            (torch.rand(count, 1, 2, 4, 4, device=device) > 0.6)
            .float()
            .kron(torch.ones(2, 4, 4, device=device))
        )

    def error(truth: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.mse_loss(network(project(projector, truth)), truth)

    unseen = blocks(8)
    before = error(unseen).item()
    for _ in range(30):
        optimiser.zero_grad()
        error(blocks(2)).backward()
        optimiser.step()
    after = error(unseen).item()
    print(f"mean squared error on unseen volumes: {before:.4f} before training, {after:.4f} after")
    return before, after


if __name__ == "__main__":
    main()
